"""What the sounds of one scene are made with.

Sounds are spectra of the whole scene: there, a change of speed is a change of length, and rooms
and microphones are products.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from training.corpus import FULL_RATE, WIDE_RATE, Corpus, Recording
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra, fast_length


class Library:
    """Draws recordings. Length counts less than in proportion, as variety matters more."""

    def __init__(self, corpus: Corpus) -> None:
        speech, noise = corpus["speech"], corpus["noise"]
        shelves = {
            "speech": [(r, r.seconds**0.75 * len(r.samples) * _cleanness(r)) for r in speech],
            "babble": [(r, r.seconds**0.5) for r in speech + corpus["babble"]],
            "expressive": [(r, r.seconds**0.3) for r in corpus["expressive"] or speech],
            "noise": [(r, r.seconds**0.4) for r in noise],
            "steady noise": [(r, r.seconds**0.3 * steadiness(r)) for r in noise],
            "rooms": [(r, 1.0) for r in corpus["rooms"]],
        }
        self._recordings = {kind: [r for r, _ in shelf] for kind, shelf in shelves.items()}
        self._shares = {
            (kind, treble): np.cumsum(
                [w * (0.01 if treble and len(r.samples) < 2 else 1) for r, w in shelf]
            )
            for kind, shelf in shelves.items()
            for treble in (False, True)
        }

    def has(self, kind: str) -> bool:
        return bool(self._recordings[kind])

    def draw(self, kind: str, rng: np.random.Generator, treble: bool) -> Recording:
        shares = self._shares[kind, treble]
        return self._recordings[kind][np.searchsorted(shares, rng.random() * shares[-1])]


def _cleanness(talker: Recording) -> float:
    """A half where the pauses are 36 dB deep."""
    return 1e-3 + 1 / (1 + np.exp((36 - talker.pause_depth_db) / 3))


def steadiness(noise: Recording) -> float:
    power = 10 ** (noise.levels / 10)
    return 1e-3 + float(np.median(power) / power.mean()) ** 2


@dataclass
class Studio:
    library: Library
    rng: np.random.Generator
    rate: int
    samples: int

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    @functools.cached_property
    def frequency(self) -> Floats:
        return np.arange(self.samples // 2 + 1, dtype=np.float32) / np.float32(self.seconds)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def one_of(self, weighted: dict[Any, float]) -> Any:
        shares = np.cumsum(list(weighted.values()))
        return list(weighted)[np.searchsorted(shares, self.rng.random() * shares[-1])]

    def between(self, low: float, high: float) -> np.float32:
        return np.float32(self.rng.uniform(low, high))

    def gain(self, low_db: float, high_db: float) -> np.float32:
        return np.float32(10 ** (self.rng.uniform(low_db, high_db) / 20))

    def draw(self, kind: str, treble: float = 0.8) -> Recording:
        """In a full-band scene, one that is full-band itself with the chance `treble`."""
        return self.library.draw(kind, self.rng, self.rate > WIDE_RATE and self.chance(treble))

    def track(self, sources: list[Recording], speed: float) -> tuple[Floats, int]:
        """Silence that lasts the scene when played at `speed`, at the best rate `sources` have."""
        is_full = self.rate > WIDE_RATE and all(FULL_RATE in s.samples for s in sources)
        rate = FULL_RATE if is_full else WIDE_RATE
        return np.zeros(fast_length(round(self.seconds * rate * speed, -2)), np.float32), rate

    def spectrum(self, track: Floats) -> Spectra:
        """Of `track` played so as to last the scene."""
        spectrum = np.zeros(len(self.frequency), np.complex64)
        bins = scipy.fft.rfft(track, norm="forward")[: len(spectrum)]
        spectrum[1 : len(bins)] = bins[1:]
        return spectrum

    def waveform(self, spectrum: Spectra) -> Floats:
        return scipy.fft.irfft(spectrum, norm="forward")

    def white(self) -> Spectra:
        return self.rng.standard_normal(2 * len(self.frequency), np.float32).view(np.complex64)

    def wander(self, length: int, knots: int, spread: float) -> Floats:
        """A line through random points."""
        values = self.rng.normal(0, spread, max(knots, 2)).astype(np.float32)
        steps = np.linspace(0, 1, -(-length // (len(values) - 1)), False, dtype=np.float32)
        return (values[:-1, None] + np.diff(values)[:, None] * steps).ravel()[:length]

    def colour(self, strength: float) -> Floats:
        """A random frequency response: a tilt, and bumps along a logarithmic axis."""
        knots = np.linspace(-2.4, 3.2, self.rng.integers(4, 24))
        logs = self.rng.normal(0, 0.7, len(knots)) + self.rng.normal(0, 0.35) * knots
        coarse = np.interp(np.log((self.frequency[::16] + 100) / 1000), knots, strength * logs)
        return np.exp(coarse).astype(np.float32).repeat(16)[: len(self.frequency)]

    def band_pass(self, low: float, high: float) -> Floats:
        below = np.minimum(self.frequency / np.float32(low + 1e-3), 1e3)
        below *= below * below
        above = np.clip(self.frequency / np.float32(high), 0.5, 1.5)
        for _ in range(5):
            above *= above
        return below / (1 + below) / (1 + above)


def excerpt(source: Recording, rate: int, start: int, length: int) -> Floats:
    """At about unit RMS, going round at the end."""
    samples = source.samples[rate]
    head = samples[start : start + length]
    rest = np.resize(samples[: length - len(head)], length - len(head))
    sound = np.concatenate([head, rest], dtype=np.float32)
    return sound / np.float32(max(rms(sound), 0.4 * source.loudness, 1e-9))


def rms(values: NDArray[Any]) -> float:
    return float(np.sqrt(np.vdot(values, values).real / max(len(values), 1)))


def unit(values: NDArray[Any]) -> NDArray[Any]:
    """Scaled to an RMS of 1, unless silent."""
    return values * np.float32(1 / (rms(values) + 1e-20))
