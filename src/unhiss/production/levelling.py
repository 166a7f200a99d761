"""A gain that evens out talkers: one for each turn, so that it cannot pump, and none in a pause."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Doubles, Floats
from unhiss.production.meter import CELLS_PER_SECOND

_SYLLABLE, _PAUSE, _FLOOR = (round(s * CELLS_PER_SECOND) | 1 for s in (0.125, 0.4, 6))
_RAMP = 3  # cells
_LEAST_TURN = 0.4 * CELLS_PER_SECOND  # of speech; longer if faint, as a breath is
_ABOVE_FLOOR_DB = 6
_FAINTEST_DB = -42  # of speech, against the loud talker
_TAIL_DB = -23  # of speech, against its turn
_MOST_DB = 24  # a sound that would need much more is no talker
_SAME_DB = 2  # a turn this close is left as it is
_LOUDEST_DB = 20
_LEVELS_DB = np.arange(-34, 16)  # that a turn may have
# The cost of hearing each level in each turn. A talker is often far under theirs, never far over.
_OVER_DB = np.arange(_FAINTEST_DB, _LOUDEST_DB + 1)[:, None] - _LEVELS_DB
_MISFIT = np.where(_OVER_DB > 0, np.minimum(_OVER_DB**2 / 20, 10), np.minimum(_OVER_DB**2 / 150, 2))
# The cost of a new turn: in a long pause, more in a short one, and more yet in a sound.
_CHANGE, _CHANGE_NEAR_SOUND, _CHANGE_PER_DB = 10, 20, 0.5


def levelling_gains(power: Floats, kept: Sequence[slice] = ()) -> Floats:
    """For each of the meter's cells. Turns are brought to the level of the loud talker."""
    from scipy import ndimage  # slow to import

    power = power.copy()
    for cells in kept:
        power[cells] = 0
    if not power.any():
        return np.ones(len(power), np.float32)
    smooth = ndimage.convolve1d(power, np.ones(_SYLLABLE) / _SYLLABLE)
    level = _decibels(smooth / _loud_level(smooth))
    is_sound = level > np.maximum(
        ndimage.minimum_filter1d(level, _FLOOR) + _ABOVE_FLOOR_DB, _FAINTEST_DB
    )
    turns = _turns(level, is_sound)
    means = np.array([_active_level(power[turn][is_sound[turn]]) for turn in turns], np.float32)
    energies = np.array([power[turn].sum(dtype=float) for turn in turns])
    if not means.any():
        return np.ones(len(power), np.float32)
    loud = np.quantile(means, 0.5, weights=energies * (means > 0), method="inverted_cdf")

    gain_db, is_speech = np.zeros(len(power), np.float32), np.zeros(len(power), bool)
    for turn, mean, needed in zip(turns, means, -_decibels(means / loud), strict=True):
        is_speech[turn] = is_sound[turn] & (power[turn] > mean * 10 ** (_TAIL_DB / 10))
        is_long_enough = is_speech[turn].sum() > _LEAST_TURN * max(needed / 12, 1) ** 2
        if _SAME_DB < abs(needed) < _MOST_DB + 6 and is_long_enough:
            gain_db[turn] = min(needed, _MOST_DB)
    widened = ndimage.maximum_filter1d(is_speech, _PAUSE + 2 * _RAMP)
    is_pause = ~ndimage.minimum_filter1d(widened, _PAUSE + 2)
    runs = ndimage.label(~ndimage.maximum_filter1d(is_speech, _RAMP))[0]
    is_pause |= np.isin(runs, runs[[turn.start for turn in turns]]) & (runs > 0)  # however short
    gain_db[is_pause] = np.minimum(gain_db[is_pause], 0)
    # A ramp lies on the side of the higher gain, so that a loud onset never gets it.
    gain_db = ndimage.uniform_filter1d(ndimage.minimum_filter1d(gain_db, _RAMP), _RAMP)
    for cells in kept:
        gain_db[cells.start : cells.stop + 1] = 0
    return 10 ** (gain_db / 20)


def _decibels(ratio: Floats) -> Floats:
    return 10 * np.log10(ratio + np.float32(1e-12))


def _loud_level(power: Floats) -> float:
    """That of the loudest tenth of the sound. Long silence does not count, nor one bang."""
    top = np.quantile(power[power > 0], 0.995)
    return float(np.quantile(power[power > 1e-4 * top], 0.9))


def _active_level(power: Floats) -> float:
    """The mean power while someone speaks, or 0 if that is too short to be a turn."""
    if len(power) < _LEAST_TURN:
        return 0
    return float(power[power > power.mean() / 40].mean())


def _turns(level: Floats, is_sound: NDArray[np.bool_]) -> list[slice]:
    """The likeliest division into stretches of one level each."""
    from scipy.ndimage import uniform_filter1d

    changes = _CHANGE + _CHANGE_PER_DB * is_sound * (level - _FAINTEST_DB)
    changes += _CHANGE_NEAR_SOUND * uniform_filter1d(is_sound, _PAUSE, output=np.float32)
    heard = np.where(is_sound, np.rint(np.minimum(level, _LOUDEST_DB) - _FAINTEST_DB), -1)
    starts, since = np.zeros(len(level), np.int32), np.zeros(len(_LEVELS_DB), np.int32)
    costs = np.zeros(len(_LEVELS_DB))
    _best_starts(heard.astype(np.int8), changes.astype(np.float32), _MISFIT, costs, since, starts)
    turns, stop = [], len(level)
    while stop:
        turns.append(slice(int(starts[stop - 1]), stop))
        stop = turns[-1].start
    return turns[::-1]


@kernel
def _best_starts(
    heard: NDArray[np.int8],
    changes: Floats,
    misfit: Doubles,
    costs: Doubles,
    since: NDArray[np.int32],
    starts: NDArray[np.int32],
) -> None:
    """Viterbi. For each cell, where the last turn starts in the best division that ends there."""
    best = 0
    for at in range(len(heard)):
        limit, best = costs[best] + changes[at], 0
        for k in range(len(costs)):
            if costs[k] > limit:
                costs[k], since[k] = limit, at
            if heard[at] >= 0:
                costs[k] += misfit[heard[at], k]
            if costs[k] < costs[best]:
                best = k
        starts[at] = since[best]
