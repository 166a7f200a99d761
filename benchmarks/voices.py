"""Voices that a denoiser may take for noise. They are made here, and not as training makes them."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, signal

from benchmarks.peers import Denoiser
from unhiss.dsp.samples import Floats

RATE = 16_000
_LEVEL = 0.05
_VOWELS = {"a": (750, 1200, 2600), "i": (300, 2200, 3000), "o": (480, 850, 2500)}


class Case(NamedTuple):
    """A voice, from sample `start` on, in hiss `snr_db` under it."""

    clean: Floats
    snr_db: float = 25
    start: int = 0

    def noisy(self) -> Floats:
        hiss = np.random.default_rng(0).standard_normal(len(self.clean), np.float32)
        return self.clean + hiss * self.clean[self.start :].std() * 10 ** (-self.snr_db / 20)

    def loss_db(self, denoise: Denoiser) -> float:
        """Of level: over the whole voice or its first half second, whichever is more."""
        output, clean = denoise(self.noisy(), RATE)[self.start :], self.clean[self.start :]
        onset = np.argmax(np.abs(clean) > clean.std()) + RATE // 2
        return max(20 * np.log10(clean[:n].std() / output[:n].std()) for n in (onset, len(clean)))


def cases(first: Floats, second: Floats, **others: Floats) -> Iterator[tuple[str, Case]]:
    """Each voice alone and straight after the `first` talker. `others` are further voices."""
    first, second = _levelled(first), _levelled(second)
    voices = {
        "whisper": whisper(second) / 3,
        "held vowel": vowel(np.full(3 * RATE, 120.0), "a"),
        "high vowel": vowel(220 + 3 * np.sin(33 * _time(3)), "i"),
        "sung line": vowel(
            np.repeat([196, 220, 247, 294, 247], 9600) + 4 * np.sin(35 * _time(3)), "o"
        ),
        "laugh": laugh(),
        "radio": radio(second),
    } | {name: _levelled(voice) for name, voice in others.items()}
    for name, voice in voices.items():
        yield name, Case(voice)
        yield f"{name} after speech", Case(np.concatenate([first, voice]), start=len(first))
    yield "quiet talker", Case(np.concatenate([first, second / 32]), 15, len(first))


def steady_notes(talker: Floats) -> Iterator[Case]:
    """Vowels with no waver, as like a machine's whine as a voice can be: alone and after speech."""
    openings = _levelled(talker)[:0], _levelled(talker)[: 3 * RATE]
    for name, pitch in itertools.product(_VOWELS, np.geomspace(105, 880, 10)):
        note = vowel(np.full(3 * RATE, pitch), name)
        for opening, snr_db in itertools.product(openings, (10, 20)):
            yield Case(np.concatenate([opening, note]), snr_db, len(opening))


def whisper(speech: Floats) -> Floats:
    """Noise through the speech's linear predictors."""
    size, rng = 400, np.random.default_rng(0)
    emphasised, output = signal.lfilter([1, -0.95], 1, speech), np.zeros(len(speech))
    for at in range(0, len(speech) - size, size // 2):
        frame = emphasised[at : at + size] * np.hanning(size)
        lags = np.correlate(frame, frame, "full")[size - 1 : size + 14]
        lags[0] = 1.001 * lags[0] + 1e-12
        predictor = np.r_[1, -linalg.solve_toeplitz(lags[:-1], lags[1:])]
        breath = signal.lfilter([np.sqrt(predictor @ lags)], predictor, rng.standard_normal(size))
        output[at : at + size] += breath * np.sqrt(np.hanning(size))
    return _levelled(output)


def vowel(pitch: np.ndarray, name: str, breath: float = 0.02) -> Floats:
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    sound = sum(np.cos(n * phase) / n for n in range(1, int(7500 / pitch.max())))
    sound = sound + breath * np.random.default_rng(0).standard_normal(len(pitch))
    for formant in _VOWELS[name]:
        radius = np.exp(-np.pi * (60 + formant / 30) / RATE)
        poles = [1, -2 * radius * np.cos(2 * np.pi * formant / RATE), radius**2]
        sound = signal.lfilter([sum(poles)], poles, sound)
    return _levelled(sound * signal.get_window(("tukey", 0.04), len(sound)))


def laugh() -> Floats:
    time = _time(1.8)
    bursts = np.maximum(np.sin(2 * np.pi * 4.7 * time), 0) ** 1.5 * np.exp(-0.6 * time)
    return _levelled(vowel(310 - 50 * time - 40 * (4.7 * time % 1), "a", breath=0.2) * bursts)


def radio(speech: Floats) -> Floats:
    band = signal.butter(4, (400, 2800), "bandpass", fs=RATE, output="sos")
    return _levelled(signal.sosfilt(band, np.tanh(60 * _levelled(signal.sosfilt(band, speech)))))


def _time(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def _levelled(audio: np.ndarray) -> Floats:
    return (audio * (_LEVEL / audio.std())).astype(np.float32)
