"""Rooms, measured and made up."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from training.corpus import FULL_RATE, WIDE_RATE
from training.studio import Studio
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra

DRY_CLARITY_DB = 30.0  # the talkers' own studios have about this much
# The dry target keeps the early reflections, which listeners hear as part of the voice.
_EARLY_SECONDS, _FADE_DB_A_SECOND = 0.03, 430


class Room(NamedTuple):
    response: Floats
    rate: int

    @property
    def clarity_db(self) -> float:
        """C50: the energy of the first 50 ms over that of the rest."""
        early, late = (part @ part + 1e-20 for part in np.split(self.response, [self.rate // 20]))
        return min(10 * np.log10(early / late), DRY_CLARITY_DB)

    def dried(self) -> "Room":
        late = np.maximum(_time(len(self.response), self.rate) - np.float32(_EARLY_SECONDS), 0)
        fade = 10 ** np.maximum(late * np.float32(-_FADE_DB_A_SECOND / 20), -10)
        return Room(self.response * fade, self.rate)

    def filter(self, studio: Studio) -> Spectra:
        length = round(studio.seconds * self.rate)
        return studio.spectrum(np.pad(self.response, (0, length))[:length]) * np.float32(length)


def draw_room(studio: Studio, far: bool = False) -> Room:
    """With unit energy."""
    rate = FULL_RATE if studio.rate > WIDE_RATE else WIDE_RATE
    measured = studio.draw("rooms", treble=1) if studio.library.has("rooms") else None
    if measured and rate in measured.samples and studio.chance(0.75):
        response = measured.samples[rate].astype(np.float32)
        if not far and studio.chance(0.4):  # closer to the talker, in a drier room
            time = _time(len(response), rate)
            tail = np.exp(time * -studio.between(0, 10)) * studio.between(0.15, 1)
            response *= np.where(time < 0.004, 1, tail)
    else:
        response = _decaying_noise(studio, rate, direct_db=(-10, 0) if far else (-6, 14))
    return Room(response / np.linalg.norm(response), rate)


def _decaying_noise(studio: Studio, rate: int, direct_db: tuple[float, float]) -> Floats:
    """Reflections that grow denser, and die away sooner in the treble."""
    rng, rt60, time = studio.rng, studio.between(0.15, 1.2), _time(int(1.28 * rate), rate)
    density = np.minimum((time / studio.between(0.01, 0.15)) ** 2 + 1e-3, 1)
    noise = rng.standard_normal(len(time), np.float32) / np.sqrt(density)
    noise *= (rng.random(len(time)) < density) & (time > rng.uniform(0.002, 0.012))
    hertz = np.fft.rfftfreq(len(time), 1 / rate).astype(np.float32)
    bass = scipy.fft.irfft(scipy.fft.rfft(noise) / (1 + (hertz / studio.between(500, 4000)) ** 2))
    decay = np.maximum(-6.9 * time / rt60, -20)
    tail = bass * np.exp(decay) + (noise - bass) * np.exp(decay * studio.between(1, 2))
    tail[rate // 1000] = np.linalg.norm(tail) * studio.gain(*direct_db)
    return tail


def _time(samples: int, rate: int) -> Floats:
    return np.arange(samples, dtype=np.float32) / np.float32(rate)
