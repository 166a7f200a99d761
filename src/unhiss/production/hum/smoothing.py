"""Sums over time that forget, of `(knots, harmonics)` real or complex doubles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Doubles


def one_sided(values: NDArray[Any], memory: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """Of the past and of the future, each with the present, over `memory` knots."""
    past, future = values.copy(), values.copy()
    _accumulate(past.view(np.float64), future.view(np.float64), np.exp(-1 / memory))
    return past, future


def smooth(values: NDArray[Any], memory: float) -> NDArray[Any]:
    past, future = one_sided(values, memory)
    past += future
    past -= values
    return past


def blurred(power: Doubles) -> Doubles:
    """Over the knots on either side, lest a frame that is quiet by chance count for too much."""
    return smooth(power, 0.6) / 1.47


@kernel
def _accumulate(past: Doubles, future: Doubles, decay: float) -> None:
    for t in range(1, len(past)):
        back = len(past) - 1 - t
        for k in range(past.shape[1]):
            past[t, k] += decay * past[t - 1, k]
        for k in range(past.shape[1]):
            future[back, k] += decay * future[back + 1, k]
