"""The level of a whole recording, in cells of 25 ms, as ITU-R BS.1770 weights it."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from unhiss.dsp.kernel import kernel
from unhiss.dsp.pairing import SampleQueue
from unhiss.dsp.samples import Doubles, Floats

CELLS_PER_SECOND = 40

_SURROUND = ("BL", "BR", "BC", "SL", "SR", "TBL", "TBC", "TBR", "SDL", "SDR")


def channel_weights(names: Sequence[str]) -> list[float]:
    """For channels with FFmpeg's names."""
    return [0.0 if "LFE" in name else 1.41 if name in _SURROUND else 1.0 for name in names]


def cell_size(rate: int) -> int:
    return round(rate / CELLS_PER_SECOND)


class Meter:
    """FFmpeg's `ebur128` tells only of 400 ms at a time, which is too coarse to plan a gain by."""

    def __init__(self, rate: int, weights: Sequence[float]) -> None:
        self._cell, self._sections = cell_size(rate), k_weighting(rate)
        self._weights, self._state = np.array(weights, float), np.zeros((len(weights), 4))
        self._waiting, self._cells = SampleQueue(len(weights)), array("f")

    def add(self, block: Floats) -> None:
        self._waiting.add(block)
        self._take(len(self._waiting) // self._cell * self._cell)

    def finish(self) -> tuple[Floats, Floats]:
        """The weighted power and the peak of each cell."""
        self._take(len(self._waiting))
        cells = np.frombuffer(self._cells, np.float32)
        return cells[::2], cells[1::2]

    def _take(self, count: int) -> None:
        cells = np.zeros((-(-count // self._cell), 2), np.float32)
        samples = np.require(self._waiting.take(count), requirements=["C", "W"])
        _measure(samples, self._cell, self._sections, self._weights, self._state, cells)
        self._state[np.abs(self._state) < 1e-100] = 0  # subnormal numbers are slow
        self._cells.frombytes(cells.tobytes())


def measure(blocks: Iterable[Floats], rate: int, weights: Sequence[float]) -> tuple[Floats, Floats]:
    meter = Meter(rate, weights)
    for block in blocks:
        meter.add(block)
    return meter.finish()


def k_weighting(rate: int) -> Doubles:
    """A shelf and a high pass, as SciPy's second-order sections, that match the standard's."""

    def section(hertz: float, q: float, high: float, band: float, low: float) -> Doubles:
        k = np.tan(np.pi * hertz / rate)
        powers = np.array([[1, -2, 1], [k / q, 0, -k / q], [k * k, 2 * k * k, k * k]])
        poles = powers.sum(axis=0)
        return np.concatenate([np.array([high, band, low]) @ powers, poles]) / poles[0]

    lift = 10 ** (3.99984 / 20)
    shelf = section(min(1681.974, 0.45 * rate), 0.707175, lift, lift**0.499667, 1)
    high_pass = section(38.1355, 0.500327, 1, 0, 0)
    high_pass[:3] = 1, -2, 1
    return np.array([shelf, high_pass])


@kernel
def _measure(
    samples: Floats, cell: int, sections: Doubles, weights: Doubles, state: Doubles, cells: Floats
) -> None:
    b0, b1, b2, _, a1, a2 = sections[0]
    c1, c2 = sections[1, 4], sections[1, 5]
    for channel in range(len(weights)):
        s1, s2, t1, t2 = state[channel]
        for at in range(len(cells)):
            energy, peak = np.float64(0), cells[at, 1]
            for n in range(at * cell, min((at + 1) * cell, len(samples))):
                x = samples[n, channel]
                y = b0 * x + s1
                s1, s2 = b1 * x - a1 * y + s2, b2 * x - a2 * y
                z = y + t1
                t1, t2 = t2 - 2 * y - c1 * z, y - c2 * z
                energy, peak = energy + z * z, max(peak, abs(x))
            cells[at, 0] += weights[channel] * energy / cell
            cells[at, 1] = peak
        state[channel, 0], state[channel, 1], state[channel, 2], state[channel, 3] = s1, s2, t1, t2
