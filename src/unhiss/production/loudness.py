"""Integrated loudness (ITU-R BS.1770), and the gain that reaches one through the limiter."""

import math
import numbers
from collections.abc import Callable

import numpy as np

from unhiss.audio import Limiter
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.errors import SettingError
from unhiss.production.meter import CELLS_PER_SECOND

_CEILING_DB = -1.0
_RELEASE_DB_PER_SECOND = 300  # within a syllable, or one peak would turn down the next word

_LOWEST, _HIGHEST = -70, -5
_STEP, _STEPS_IN_BLOCK = CELLS_PER_SECOND // 10, 4
_OFFSET_DB = -0.691
_MAKE_UP = np.geomspace(0.7, 8, 40)  # gains for what the limiter takes; more crushes the voice
_LIGHT_MAKE_UP = 1.6  # up to here, the loudness is foreseen within about 0.25 LU
_TRIALS, _SETTLED_LU = 3, 0.4
_RELEASE = f32(10 ** (_RELEASE_DB_PER_SECOND / 20 / CELLS_PER_SECOND))  # the limiter's, in a cell
_AIM = f32(10 ** ((_CEILING_DB - 0.15) / 20))  # where the limiter puts a sample's peak


def check_loudness(loudness: object) -> None:
    if not isinstance(loudness, numbers.Real) or not _LOWEST < float(loudness) <= _HIGHEST:
        raise SettingError(
            f"loudness must be over {_LOWEST} and at most {_HIGHEST} LUFS, not {loudness!r}; "
            "podcasts use -16, and broadcasts -23"
        )


def integrated(power: Floats) -> float:
    """In LUFS, from the meter's cells. Sound that is shorter than a block counts as one."""
    steps = power[: len(power) // _STEP * _STEP].reshape(-1, _STEP).mean(axis=1, dtype=float)
    if len(steps) < _STEPS_IN_BLOCK:
        blocks = np.array([power.sum(dtype=float) / max(len(power), 1)])
    else:
        blocks = np.convolve(steps, np.ones(_STEPS_IN_BLOCK) / _STEPS_IN_BLOCK, "valid")
    blocks = blocks[blocks > 10 ** ((_LOWEST - _OFFSET_DB) / 10)]
    if not len(blocks):
        return -math.inf
    return _OFFSET_DB + 10 * math.log10(blocks[blocks > blocks.mean() / 10].mean())


def limiter(rate: int, channels: int) -> Limiter:
    return Limiter(
        rate,
        channels,
        ceiling_db=_CEILING_DB,
        true_peak=True,
        release_db_per_second=_RELEASE_DB_PER_SECOND,
    )


def foreseen(power: Floats, peaks: Floats, gain: float) -> float:
    """The loudness of the cells after `gain` and the limiter, roughly."""
    limited = np.empty_like(power)
    _limit(power, peaks, f32(gain), limited)
    return integrated(limited)


def gain_to_reach(
    target: float, power: Floats, peaks: Floats, error_at: Callable[[float], float]
) -> tuple[float, float]:
    """The gain that gives `target` after the limiter, and the LU by which it must fall short.

    `error_at` a gain is that of `foreseen`. It is slow, so only heavy limiting calls for it.
    """
    if (mean := power.sum(dtype=float) / max(len(power), 1)) < 1e-30:
        return 1, 0
    plain = 0.1 / math.sqrt(mean)  # well above the absolute gate
    plain *= 10 ** ((target - max(integrated(power * f32(plain**2)), _LOWEST)) / 20)
    gains = plain * _MAKE_UP
    curve = np.array([max(foreseen(power, peaks, gain), _LOWEST - 1) for gain in gains])
    # Past its top the curve falls, as quiet sound rises through the relative gate.
    curve = np.maximum.accumulate(curve[: curve.argmax() + 1])

    def gain_for(aim: float) -> float:
        return float(np.interp(aim, curve, gains[: len(curve)]))

    gain, error = gain_for(target), 0.0
    for _ in range(_TRIALS if gain > _LIGHT_MAKE_UP * plain else 0):
        last, error = error, error_at(gain)
        gain = gain_for(target + error)
        if abs(error - last) < _SETTLED_LU:
            break
    return gain, target + error - max(foreseen(power, peaks, gain), _LOWEST)


@kernel
def _limit(power: Floats, peaks: Floats, gain: float, limited: Floats) -> None:
    """The power that the limiter will leave in each cell. It holds a reduction for about one."""
    reduction = held = 1.0
    for at in range(len(power)):
        needed = _AIM / max(gain * peaks[at], _AIM)
        before = min(reduction * _RELEASE, held)
        reduction, held = min(before, needed), needed
        # The cell's peak is, on average, a third of the way through its energy.
        limited[at] = power[at] * gain * gain * (0.75 * reduction**2 + 0.25 * before**2)
