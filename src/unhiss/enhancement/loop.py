"""The one frame loop, which every method runs, compiled or not."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba import literal_unroll
from numba.extending import is_jitted, overload
from numpy.typing import NDArray

from unhiss.dsp.binding import Bound
from unhiss.dsp.fastmath import copy
from unhiss.dsp.kernel import OPTIONS, kernel
from unhiss.dsp.samples import Floats
from unhiss.errors import SettingError
from unhiss.stages.base import LEAST_POWER, LEAST_SNR, MOST_SNR, PER_BIN, Frame, Step

Indices = NDArray[np.int64]
Loop = Callable[[tuple[Step, ...], Frame, Indices, Indices, Floats, Floats], None]


class FrameLoop:
    """Runs `steps` on frame after frame. Arrays of `Frame` go in and come out by name."""

    def __init__(
        self, steps: Iterable[Step], frame: Frame, given: Iterable[str], kept: Iterable[str]
    ) -> None:
        steps = tuple(steps)
        given_rows, self._kept = (
            np.array([PER_BIN.index(name) for name in names], np.int64) for names in (given, kept)
        )
        kinds = tuple(type(state) for state in steps)
        loop = _compiled(kinds) if all(is_jitted(kind.step) for kind in kinds) else _run
        self._loop = Bound(loop, steps, frame, given_rows, self._kept)

    def run(self, inputs: Floats) -> Floats:
        """From the `given` arrays to the `kept` ones, each `(frames, arrays, bins)`."""
        outputs = np.empty((len(inputs), len(self._kept), inputs.shape[2]), np.float32)
        self._loop(inputs, outputs)
        return outputs


def _run(
    steps: tuple[Step, ...],
    frame: Frame,
    given: Indices,
    kept: Indices,
    inputs: Floats,
    outputs: Floats,
) -> None:
    for t in range(len(inputs)):
        for i in range(len(given)):
            _copy(inputs[t, i], frame.arrays[given[i]])
        _fill_empty_bins(frame.power)
        for state in literal_unroll(steps):
            _step(state, frame)
        for i in range(len(kept)):
            _copy(frame.arrays[kept[i], : len(frame.power)], outputs[t, i])
        frame.number[0] += 1


@kernel
def _fill_empty_bins(power: Floats) -> None:
    total = 0.0
    for k in range(len(power)):
        total += power[k]
    # Rounding in the transform is at about this level, so an empty bin needs no special case.
    least = max(1e-15 * total, LEAST_POWER)
    for k in range(len(power)):
        power[k] = max(power[k], least)


@kernel
def _copy(values: Floats, into: Floats) -> None:
    copy(values, into)


@functools.cache
def _compiled(kinds: tuple[type[Step], ...]) -> Loop:
    # The steps' names hold digests of their sources, which may lie outside the package.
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
