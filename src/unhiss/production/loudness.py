"""Integrated loudness (ITU-R BS.1770), and the gain that reaches one through the limiter."""

import math
import numbers

import numpy as np

from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.errors import SettingError
from unhiss.production.meter import CELLS_PER_SECOND

CEILING_DB = -1.0
RELEASE_DB_PER_SECOND = 300  # within a syllable, or one peak would turn down the next word

_LOWEST, _HIGHEST = -70, -5
_STEP, _STEPS_IN_BLOCK = CELLS_PER_SECOND // 10, 4
_OFFSET_DB = -0.691
_MOST_MAKE_UP_DB = 18  # for what the limiter takes; past it, more gain only crushes the voice
_RELEASE = f32(10 ** (RELEASE_DB_PER_SECOND / 20 / CELLS_PER_SECOND))  # the limiter's, in a cell
_AIM = f32(10 ** ((CEILING_DB - 0.15) / 20))  # where the limiter puts a sample's peak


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


def gain_to_reach(target: float, power: Floats, peaks: Floats) -> float:
    """The gain after which, and after the limiter, the cells have the `target` loudness."""
    if (mean := power.sum(dtype=float) / max(len(power), 1)) < 1e-30:
        return 1.0
    gain = 0.1 / math.sqrt(mean)  # well above the absolute gate
    gain *= 10 ** ((target - max(integrated(power * f32(gain**2)), _LOWEST)) / 20)
    most, limited = gain * 10 ** (_MOST_MAKE_UP_DB / 20), np.empty_like(power)
    for _ in range(20):
        _limit(power, peaks, f32(gain), limited)
        short = target - max(integrated(limited), _LOWEST - 1)
        if abs(short) < 0.01 or (gain == most and short > 0):
            break
        gain = min(gain * 10 ** (short / 20), most)
    return gain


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
