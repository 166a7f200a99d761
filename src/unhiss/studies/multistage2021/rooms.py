"""Two talkers and a pair of microphones in an image-source room."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import fftconvolve

from unhiss.dsp.samples import Doubles, Floats
from unhiss.errors import import_extra

_SPEED_OF_SOUND = 343.0
_SIZES = ((5.0, 4.0, 2.6), (8.0, 6.0, 3.2))  # the least and the most, in metres
_HEIGHT = 1.4
_DISTANCES = (1.0, 1.6)
_LEAST_ANGLE = 40


@dataclass(frozen=True)
class Room:
    """In metres, seconds and degrees. An azimuth of 0 is broadside to the microphones."""

    size: tuple[float, ...]
    rt60: float
    spacing: float
    azimuths: tuple[float, ...]
    distances: tuple[float, ...]

    @staticmethod
    def drawn(random: np.random.Generator, rt60: float, spacing: float) -> "Room":
        """With the talkers on either side of broadside, at least 40° apart."""
        size = random.uniform(*_SIZES).tolist()
        azimuths = (random.uniform(_LEAST_ANGLE / 2, 70, 2) * random.permutation([-1, 1])).tolist()
        distances = random.uniform(*_DISTANCES, 2).tolist()
        return Room(tuple(size), rt60, spacing, tuple(azimuths), tuple(distances))

    def images(self, voices: Sequence[Floats], rate: int) -> Floats:
        """`(talkers, samples, microphones)`."""
        return np.stack([heard(*pair) for pair in zip(voices, _responses(self, rate), strict=True)])

    def measured_rt60(self, rate: int) -> float:
        """From the first 20 dB of decay after the direct sound, as ISO 3382's T20."""
        response = _responses(self, rate)[0][:, 0].astype(float)
        decay = np.cumsum(response[::-1] ** 2)[::-1]
        start, stop = (np.argmax(decay < decay[0] * 10 ** (-level / 10)) for level in (5, 25))
        return float(3 * (stop - start) / rate)


def heard(voice: Floats, response: Floats) -> Floats:
    """`(samples, microphones)`, through a response of `(taps, microphones)`."""
    return fftconvolve(voice[:, None], response, axes=0)[: len(voice)]


def noise_for(mixture: Floats, snr_db: float, colour: str, random: np.random.Generator) -> Floats:
    """White or pink, and independent in each column."""
    noise = random.standard_normal(mixture.shape)
    if colour == "pink":
        frequencies = np.maximum(np.fft.rfftfreq(len(noise)), 0.0025)  # flat under 20 Hz at 8 kHz
        noise = np.fft.irfft(np.fft.rfft(noise.T) / np.sqrt(frequencies), len(noise)).T
    return (noise * (mixture.std() / noise.std() * 10 ** (-snr_db / 20))).astype(np.float32)


@functools.lru_cache(maxsize=8)
def _responses(room: Room, rate: int) -> list[Floats]:
    return responses(room, np.outer([room.spacing, 0, 0], [-0.5, 0.5]), rate)


def responses(room: Room, microphones: Doubles, rate: int) -> list[Floats]:
    """`(taps, microphones)` for each talker. `microphones` is `(3, count)`, from their centre."""
    acoustics = import_extra("pyroomacoustics", "study")
    length, width, height = room.size
    surface = 2 * (length * width + width * height + height * length)
    # Eyring's formula, as Sabine's asks for more than total absorption under about 0.1 s.
    absorption = -math.expm1(-0.161 * length * width * height / (surface * room.rt60))
    order = math.ceil(_SPEED_OF_SOUND * room.rt60 / height) + 2
    box = acoustics.ShoeBox(
        room.size, rate, max_order=order, materials=acoustics.Material(absorption)
    )
    centre = np.array([0.47 * length, 0.4 * width, _HEIGHT])
    for azimuth, distance in zip(np.radians(room.azimuths), room.distances, strict=True):
        box.add_source(centre + distance * np.array([np.sin(azimuth), np.cos(azimuth), 0.1]))
    box.add_microphone_array(centre[:, None] + microphones)
    box.compute_rir()
    taps = min(len(response) for microphone in box.rir for response in microphone)
    talkers = zip(*box.rir, strict=True)
    return [
        np.stack([one[:taps] for one in talker], axis=1).astype(np.float32) for talker in talkers
    ]
