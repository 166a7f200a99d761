"""Who spoke when, from the levels of separated talkers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.dsp.runs import run_edges
from unhiss.dsp.samples import Floats, as_samples, check_rate

_FRAME_SECONDS = 0.04
_SMOOTHING = np.array([0.25, 0.5, 0.25], np.float32)
_RANGE = 10 ** (-27 / 10)  # of a talker's loud syllables, down to which it is speech
_LEAK = 10 ** (-12 / 10)  # of the loudest talker in a frame
_NOISE_QUANTILE, _OVER_NOISE = 0.02, 4
_LONGEST_PAUSE, _SHORTEST_SOUND, _SHORTEST_TURN = 1.0, 0.1, 0.2


class Turn(NamedTuple):
    """`talker` is counted from 0, as the outputs are. The times are in seconds."""

    talker: int
    start: float
    stop: float


def find_turns(talkers: ArrayLike, rate: int) -> list[Turn]:
    """Who spoke when, in order of time, from what `separate` gives. Turns may overlap.

    >>> talkers = np.zeros((40_000, 2))
    >>> talkers[8000:16_000, 1] = talkers[24_000:32_000, 0] = np.sin(np.arange(8000) / 400)
    >>> [(turn.talker, round(turn.start)) for turn in find_turns(talkers, 8000)]
    [(1, 1), (0, 3)]
    """
    samples = as_samples(talkers)[0]
    levels = Levels(check_rate(rate), samples.shape[1])
    levels.add(samples)
    return levels.turns(range(samples.shape[1]))


def as_rttm(turns: Iterable[Turn], recording: str) -> str:
    """In NIST's format, where a space or a quote in the name would split or join fields."""
    name = "".join(c if c.isprintable() and c not in ' "' else "_" for c in recording) or "_"
    return "".join(
        f"SPEAKER {name} 1 {start:.3f} {stop - start:.3f} <NA> <NA> talker{talker + 1} <NA> <NA>\n"
        for talker, start, stop in turns
    )


class Levels:
    """The power of each channel of a stream, frame by frame."""

    def __init__(self, rate: int, channels: int) -> None:
        self._rate, self._size = rate, round(_FRAME_SECONDS * rate)
        self._rest = np.zeros((channels, 0), np.float32)
        self._power = [np.zeros((channels, 0), np.float32)]

    def add(self, block: Floats) -> None:
        rows = np.empty((len(self._rest), self._rest.shape[1] + len(block)), np.float32)
        np.concatenate([self._rest, block.T], axis=1, out=rows)
        count = rows.shape[1] // self._size
        frames = rows[:, : count * self._size].reshape(len(rows), count, self._size)
        self._power.append(np.einsum("cft,cft->cf", frames, frames) / np.float32(self._size))
        self._rest = rows[:, count * self._size :].copy()

    def energies(self) -> NDArray[np.float64]:
        whole = np.concatenate(self._power, axis=1).sum(axis=1, dtype=np.float64)
        return np.asarray(whole * self._size + np.sum(self._rest**2, axis=1))

    def turns(self, channels: Sequence[int]) -> list[Turn]:
        """Of these channels, as talkers 0, 1 and so on."""
        power = np.concatenate(self._power, axis=1)[list(channels)]
        if not power.any():
            return []
        power /= power.max()
        for own in power:
            own[:] = np.convolve(own, _SMOOTHING)[1:-1]
        loudest = power.max(axis=0)
        noise = np.quantile(loudest[loudest > 0], _NOISE_QUANTILE)
        least = np.maximum(_LEAK * loudest, _OVER_NOISE * noise)
        turns = [
            Turn(talker, round(start, 3), round(stop, 3))
            for talker, own in enumerate(power)
            for start, stop in self._spans(own > np.maximum(least, _RANGE * _loud_level(own)))
        ]
        return sorted(turns, key=lambda turn: (turn.start, turn.talker))

    def _spans(self, is_speech: NDArray[np.bool_]) -> Iterator[tuple[float, float]]:
        edges = run_edges(is_speech)
        sounds = edges.reshape(-1, 2) * self._size / self._rate
        sounds = sounds[sounds[:, 1] - sounds[:, 0] >= _SHORTEST_SOUND]
        breaks = np.flatnonzero(sounds[1:, 0] - sounds[:-1, 1] > _LONGEST_PAUSE) + 1
        for turn in np.split(sounds, breaks):
            if len(turn) and turn[-1, 1] - turn[0, 0] >= _SHORTEST_TURN:
                yield float(turn[0, 0]), float(turn[-1, 1])


def _loud_level(power: Floats) -> float:
    """The power at which most of the sound lies, however long the pauses are."""
    amplitude = np.sqrt(power, dtype=np.float64)
    return float(amplitude @ power / (amplitude.sum() + 1e-300))
