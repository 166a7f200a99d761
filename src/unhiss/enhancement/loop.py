"""The one frame loop, which every method runs, compiled or not."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import literal_unroll
from numba.extending import is_jitted, overload
from numpy.typing import NDArray

from unhiss.dsp.kernel import OPTIONS, kernel
from unhiss.dsp.samples import Floats
from unhiss.errors import SettingError
from unhiss.stages.base import LEAST_POWER, LEAST_SNR, MOST_SNR, PER_BIN, Frame, Step

Loop = Callable[[tuple[Step, ...], Frame, Floats, NDArray[np.bool_], Floats], None]


def _run(
    steps: tuple[Step, ...], frame: Frame, power: Floats, muted: NDArray[np.bool_], gains: Floats
) -> None:
    for t in range(len(power)):
        if not muted[t]:
            _load(power[t], frame.power)
            for state in literal_unroll(steps):
                _step(state, frame)
            _store(frame.gain, gains[t])
        frame.number[0] += 1


@kernel
def _load(power: Floats, into: Floats) -> None:
    total = 0.0
    for k in range(len(power)):
        total += power[k]
    # Rounding in the transform is at about this level, so an empty bin needs no special case.
    least = max(1e-15 * total, LEAST_POWER)
    for k in range(len(power)):
        into[k] = max(power[k], least)


@kernel
def _store(gain: Floats, into: Floats) -> None:
    for k in range(len(gain)):
        into[k] = gain[k]


def loop_for(steps: tuple[Step, ...]) -> Loop:
    """The loop that runs `steps` on each row of power that is not muted, and stores the gains."""
    kinds = tuple(type(state) for state in steps)
    return _compiled(kinds) if all(is_jitted(kind.step) for kind in kinds) else _run


@functools.cache
def _compiled(kinds: tuple[type[Step], ...]) -> Loop:
    # A cache file for each method: processes that add to one file at once can mix its entries up.
    return kernel(_run, variant=" ".join(kind.step.__qualname__ for kind in kinds))


def _step(self: Step, frame: Frame) -> None:
    self.step(frame)
    if is_jitted(type(self).step):
        return
    # Kernels trust their input, so a stage in plain Python is checked before they see its work.
    for name in PER_BIN:
        if not np.isfinite(getattr(frame, name)).all():
            raise SettingError(f"the stage {type(self).__name__} put NaN or infinity in {name}")
    for positive in (frame.prior_snr, frame.posterior_snr, frame.shape):
        positive.clip(LEAST_SNR, MOST_SNR, out=positive)


@overload(_step, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _compiled_step(self: Any, frame: Any) -> Any:
    return self.instance_class.step.py_func
