"""Between samples and the amplitudes of harmonics, along a phase that may drift.

Frames are centred on knots a hop apart, and `cycles` is the mains' phase at each knot. Samples
are folded into a table of one cycle, so the cost does not grow with the number of harmonics.
"""

from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Doubles, Floats

Amplitudes = NDArray[np.complex128]
"""`(knots, harmonics)`, one-sided, from the first harmonic up."""

_TABLE, _BITS = 1024, 24
_HIGHEST_HZ = 4000


class Cycles:
    """A hop is two cycles, so that under a Hann window no harmonic leaks into another."""

    def __init__(self, rate: int, hertz: float) -> None:
        self.hop = round(2 * rate / hertz)
        self.step = self.hop * hertz / rate  # cycles in a hop
        self.numbers = np.arange(1, int(min(_HIGHEST_HZ, 0.47 * rate) / hertz) + 1)
        self._rise = np.sin(np.pi / 2 * np.arange(self.hop, dtype=np.float32) / self.hop) ** 2
        self._droop = np.sinc(self.numbers / _TABLE) ** 2  # of linear interpolation

    def analyse(self, samples: Floats, cycles: Doubles) -> Amplitudes:
        tables = np.zeros((len(cycles), _TABLE + 1), np.float32)
        _fold(np.ascontiguousarray(samples), cycles, self._rise, tables)
        tables[:, 0] += tables[:, -1]
        spectra = scipy.fft.rfft(tables[:, :-1])[:, 1 : len(self.numbers) + 1]
        return spectra / (self.hop * self._droop)

    def synthesise(self, amplitudes: Amplitudes, cycles: Doubles) -> Floats:
        """From the first knot up to the last."""
        spectra = np.zeros((len(cycles), _TABLE // 2 + 1), np.complex64)
        spectra[:, 1 : len(self.numbers) + 1] = amplitudes / self._droop
        tables = scipy.fft.irfft(spectra, norm="forward")
        samples = np.empty((len(cycles) - 1) * self.hop, np.float32)
        _play(np.concatenate([tables, tables[:, :1]], axis=1), cycles, self._rise, samples)
        return samples


@kernel
def _fold(samples: Floats, cycles: Doubles, rise: Floats, tables: Floats) -> None:
    hop = len(rise)
    for t in range(len(cycles) - 1):
        heard, (start, step) = samples[t * hop : (t + 1) * hop], _phase(cycles, t, hop)
        for n in range(len(heard)):
            at, part = _place(start + n * step)
            later = heard[n] * rise[n]
            earlier = heard[n] - later
            tables[t, at] += earlier * (1.0 - part)
            tables[t, at + 1] += earlier * part
            tables[t + 1, at] += later * (1.0 - part)
            tables[t + 1, at + 1] += later * part


@kernel
def _play(tables: Floats, cycles: Doubles, rise: Floats, samples: Floats) -> None:
    hop = len(rise)
    for t in range(len(cycles) - 1):
        played, (start, step) = samples[t * hop :], _phase(cycles, t, hop)
        for n in range(hop):
            at, part = _place(start + n * step)
            earlier = tables[t, at] + part * (tables[t, at + 1] - tables[t, at])
            later = tables[t + 1, at] + part * (tables[t + 1, at + 1] - tables[t + 1, at])
            played[n] = earlier + rise[n] * (later - earlier)


@inline
def _phase(cycles: Doubles, t: int, hop: int) -> tuple[Any, Any]:
    """At a knot, and its step in each sample, in fixed point: that is faster to split."""
    step = (cycles[t + 1] - cycles[t]) / hop
    return np.int64(cycles[t] % 1 * (_TABLE << _BITS)), np.int64(step * (_TABLE << _BITS))


@inline
def _place(phase: int) -> tuple[int, float]:
    """In a table: the entry before, and the way from there to the next."""
    return phase >> _BITS & (_TABLE - 1), f32(phase & ((1 << _BITS) - 1)) / f32(1 << _BITS)
