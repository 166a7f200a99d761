"""Taking out what is too low to hear."""

import functools

import numpy as np

from unhiss.dsp.kernel import kernel
from unhiss.dsp.runs import run_edges
from unhiss.dsp.samples import Doubles, Floats

INAUDIBLE_HZ, _DOWN_DB, _ORDER = 20, 70, 12
_RINGING_SECONDS = 0.5
_GAP_SECONDS, _GAP_DEPTH = 0.02, 1e-4


class HighPass:
    """A Chebyshev filter of the second kind, 3 dB down at 26 Hz. Importing SciPy's would double
    the command's start. The first block is half a second or more."""

    def __init__(self, rate: int) -> None:
        self._rate, self._sections = rate, sections(rate)
        self._state, self._is_new = np.zeros((len(self._sections), 2)), True

    def process(self, samples: Floats) -> Floats:
        output = np.empty(len(samples), np.float32)
        _filter(samples, self._sections, self._state, output)
        if self._is_new:  # rumble that is there from the first sample makes the filter ring
            ringing, self._is_new = _ringing(self._rate), False
            opening = output[: len(ringing)]
            opening -= ringing @ (opening @ ringing)
        return output


def with_gaps_zeroed(filtered: Floats, samples: Floats, rate: int) -> Floats:
    """Where rumble alone lay over digital silence. The filter would blur the gaps' ends, so they
    are found in the `samples` that went into it."""
    bends, output = np.abs(np.diff(samples, 3)), filtered.copy()
    is_flat = bends < _GAP_DEPTH * bends.mean()
    runs = run_edges(is_flat).reshape(-1, 2)
    for start, stop in runs[runs[:, 1] - runs[:, 0] >= _GAP_SECONDS * rate]:
        output[start : stop + 3] = 0
    return output


def sections(rate: int) -> Doubles:
    """As SciPy's second-order sections."""
    zeros, poles = _zeros_and_poles(rate)
    gains, ones = np.abs((1 + poles) / (1 + zeros)) ** 2, np.ones(len(poles))
    return np.column_stack(
        [gains, -2 * zeros.real * gains, gains, ones, -2 * poles.real, np.abs(poles) ** 2]
    )


def _zeros_and_poles(rate: int) -> np.ndarray:
    """One of each conjugate pair."""
    angles = np.pi * (np.arange(_ORDER // 2) + 0.5) / _ORDER
    spread = np.arccosh(10 ** (_DOWN_DB / 20)) / _ORDER
    analogue = np.tan(np.pi * INAUDIBLE_HZ / rate) * 1j * np.cos([angles, angles - 1j * spread])
    return (1 + analogue) / (1 - analogue)


@functools.lru_cache(maxsize=4)
def _ringing(rate: int) -> Floats:
    """Orthonormal columns that span all that the filter can do with no input."""
    modes = np.exp(
        np.outer(np.arange(int(_RINGING_SECONDS * rate)), np.log(_zeros_and_poles(rate)[1]))
    )
    return np.linalg.qr(np.hstack([modes.real, modes.imag]))[0].astype(np.float32)


@kernel
def _filter(samples: Floats, sections: Doubles, state: Doubles, output: Floats) -> None:
    for n in range(len(samples)):
        x = np.float64(samples[n])
        for i in range(_ORDER // 2):
            y = sections[i, 0] * x + state[i, 0]
            state[i, 0] = sections[i, 1] * x - sections[i, 4] * y + state[i, 1]
            state[i, 1] = sections[i, 2] * x - sections[i, 5] * y
            x = y
        output[n] = x
