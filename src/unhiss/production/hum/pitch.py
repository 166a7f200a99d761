"""The mains' pitch over time, closely enough for a fit of its phase to start from."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unhiss.dsp.samples import Doubles
from unhiss.production.hum.cycles import Amplitudes
from unhiss.production.hum.smoothing import blurred, one_sided, smooth

_WINDOW, _STRIDE, _SIZE = np.hanning(43)[1:-1], 8, 512  # in hops
_OFFSETS = np.arange(-100, 101) * 2.5e-4  # cycles a hop: ±0.7 Hz
_MOVES = np.arange(-10, 11)
_MOVE_COSTS = 0.04 * _MOVES**2


def follow_pitch(
    found: Amplitudes, numbers: NDArray[np.int64], counts: Doubles, least: float
) -> Doubles:
    """The cycles by which the hum runs ahead of the pitch at which these harmonics were `found`.

    `counts` is 0 at knots to ignore, and `least` a power too small to matter.
    """
    sizes = np.abs(found)
    level = np.quantile(sizes[counts[:, 0] >= counts.max()], 0.25, axis=0) + np.sqrt(least)
    others = 2 * blurred((sizes - level) ** 2) + 0.03 * level**2
    cycles = _rough_cycles(found, counts / others, numbers)
    trust = counts * (level**2 / (blurred(sizes**2) + least)) ** 2
    noise = np.quantile(np.diff(sizes, axis=0) ** 2, 0.3, axis=0) + 1e-3 * level**2
    for memory in (5, 8):
        unwound = found * np.exp(-2j * np.pi * cycles[:, None] * numbers)
        cycles[1:] += np.cumsum(_turning(unwound, trust, 1 / noise, numbers, memory))
    return cycles


def _turning(
    found: Amplitudes, trust: Doubles, clarity: Doubles, numbers: NDArray[np.int64], memory: int
) -> Doubles:
    """Cycles a hop, from how far the near future has turned from the near past."""
    trust = trust + 1e-12
    totals, times = one_sided(trust, memory), np.arange(len(found))[:, None]
    past, future = np.divide(one_sided(trust * times, memory), totals)
    lag = 2 * np.pi * numbers * np.maximum(future[1:] - past[:-1], 1)
    before, after = one_sided(trust * found, memory)
    turns = after[1:] * before[:-1].conj()
    weights = np.abs(turns) * clarity * lag
    sums = np.stack([(weights * part).sum(axis=1) for part in (np.angle(turns), lag)], axis=1)
    moved, total = smooth(sums, 2 * memory).T
    return moved / (total + 1e-200)


def _rough_cycles(found: Amplitudes, weights: Doubles, numbers: NDArray[np.int64]) -> Doubles:
    """Along the best smooth path through a comb's spectrogram, which cannot slip a cycle."""

    def windows(values: NDArray[Any]) -> NDArray[Any]:
        padded = np.pad(values, ((len(_WINDOW) // 2,) * 2, (0, 0)))
        return sliding_window_view(padded, len(_WINDOW), axis=0)[::_STRIDE] * _WINDOW

    spectra = scipy.fft.fft(windows(weights * found), _SIZE)
    bins = np.rint(numbers[:, None] * _OFFSETS * _SIZE).astype(int) % _SIZE
    teeth = np.abs(np.take_along_axis(spectra, bins[None], axis=2)) ** 2
    likelihood = (teeth / (windows(weights).sum(axis=2, keepdims=True) + 1e-200)).sum(axis=1)
    offsets = _OFFSETS[_best_path(likelihood)]
    between = (np.arange(len(found)) - 0.5) / _STRIDE
    return np.cumsum(np.interp(between, np.arange(len(offsets)), offsets))


def _best_path(scores: Doubles) -> list[int]:
    """Viterbi, over `(times, offsets)`."""
    sources = np.clip(np.arange(len(_OFFSETS))[:, None] + _MOVES, 0, len(_OFFSETS) - 1)
    totals, moves = -1e-6 * np.abs(_OFFSETS), []
    for row in scores:
        choices = totals[sources] - _MOVE_COSTS
        moves.append(choices.argmax(axis=1))
        totals = choices.max(axis=1) + row
    path = [int(totals.argmax())]
    for move in moves[:0:-1]:
        path.append(int(sources[path[-1], move[path[-1]]]))
    return path[::-1]
