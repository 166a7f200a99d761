"""The features, laid out as each pass takes them: a row for each group of each frame. A row ends
with a mark for each group, of which its own is 1."""

import functools

import numpy as np

from unhiss.dsp.fastmath import clip, exp
from unhiss.dsp.kernel import f32, fusable, inline, kernel
from unhiss.dsp.layers import ONE, STEP, Layer, Shorts, fixed_point, linear, linear_layer
from unhiss.dsp.samples import Floats
from unhiss.network.bands import FILTERED_BINS, GROUP
from unhiss.network.design import BACKWARD_FEATURES, LIVE_INPUTS, MARGIN, WINDOW
from unhiss.network.features import (
    LEVEL_FEATURES,
    PHASE_FEATURES,
    PITCH_SHARPNESS,
    SHAPE,
    pitch_combs,
)

_GUESS, _HARMONICS = BACKWARD_FEATURES - 2, BACKWARD_FEATURES - 1
_FINER = 30  # the pitch layers' numbers are under 1, and are scaled up to keep their precision


@fusable
def live_inputs(levels: Floats, phases: Floats) -> Shorts:
    """The levels of each group's bands and of a margin around them, and then its phases."""
    inputs = _blank(levels, LIVE_INPUTS)
    _live_inputs(levels, phases, inputs)
    return inputs


def backward_inputs(x: Shorts, levels: Floats, phases: Floats, logits: Floats) -> Shorts:
    """`x` is of the first live block, `logits` are the guess, and `phases` has a frame more."""
    inputs = _blank(levels, x.shape[1] + GROUP * BACKWARD_FEATURES)
    inputs[:, : x.shape[1]] = x
    _backward_inputs(x.shape[1], levels, phases, logits, _harmonics(levels, logits), inputs)
    return inputs


@fusable
def marks(groups: int) -> int:
    """One for each group, and a spare one if that makes the width even, as layers need."""
    return groups + groups % 2


@fusable
def _blank(levels: Floats, features: int) -> Shorts:
    groups = levels.shape[1] // GROUP
    return np.zeros((len(levels) * groups, features + marks(groups)), np.int16)


def _harmonics(levels: Floats, logits: Floats) -> Shorts:
    """Where the harmonics lie, by the pitches that fit what the guess keeps."""
    score, comb = _pitch_layers()
    roots = np.empty((len(levels), FILTERED_BINS), np.int16)
    _kept_roots(levels, logits, np.empty(FILTERED_BINS, np.float32), roots)
    pitches = linear(score, (roots,))
    _softmax(pitches, np.empty(pitches.shape[1], np.float32))
    return linear(comb, (pitches,))


@kernel
def _kept_roots(levels: Floats, logits: Floats, row: Floats, roots: Shorts) -> None:
    """The root of the amplitude of what is kept in each bin, with unit energy in each frame."""
    for t in range(len(roots)):
        energy = 1e-18
        for k in range(len(row)):
            row[k] = exp(levels[t, k, SHAPE]) / np.sqrt(1.0 + exp(-logits[t, k]))
            energy += row[k] * row[k]
        _lay_shares(row, np.sqrt(energy), roots[t])


@kernel
def _softmax(scores: Shorts, row: Floats) -> None:
    for t in range(len(scores)):
        total = 0.0
        for i in range(len(row)):
            row[i] = exp(f32(scores[t, i]) * f32(PITCH_SHARPNESS * STEP / _FINER))
            total += row[i]
        _lay_shares(row, total, scores[t])


@inline
def _lay_shares(values: Floats, total: float, into: Shorts) -> None:
    for i in range(len(values)):
        into[i] = fixed_point(values[i] * (f32(_FINER) / total))


@functools.cache
def _pitch_layers() -> tuple[Layer, Layer]:
    combs, scores = pitch_combs()
    return linear_layer(scores, 0 * scores[:, 0]), linear_layer(combs.T / f32(_FINER), 0 * combs[0])


@kernel
def _live_inputs(levels: Floats, phases: Floats, inputs: Shorts) -> None:
    bands = levels.shape[1]
    for row in range(len(inputs)):
        t, group = divmod(row, bands // GROUP)
        first, own = group * GROUP - MARGIN, slice(group * GROUP, (group + 1) * GROUP)
        _lay(
            levels[t, max(first, 0) : first + WINDOW],
            inputs[row, max(-first, 0) * LEVEL_FEATURES :],
        )
        _lay(phases[t, own], inputs[row, WINDOW * LEVEL_FEATURES :])
        inputs[row, LIVE_INPUTS + group] = ONE


@inline
def _lay(features: Floats, into: Shorts) -> None:
    """Those of one band after another."""
    for i in range(features.size):
        into[i] = fixed_point(f32(features.flat[i]))


@kernel
def _backward_inputs(
    first: int, levels: Floats, phases: Floats, logits: Floats, harmonics: Shorts, inputs: Shorts
) -> None:
    groups = levels.shape[1] // GROUP
    for t in range(len(levels)):
        for band in range(levels.shape[1]):
            into = inputs[t * groups + band // GROUP, first + band % GROUP * BACKWARD_FEATURES :]
            for i in range(LEVEL_FEATURES):
                into[i] = fixed_point(levels[t, band, i])
            into[_GUESS] = fixed_point(clip(logits[t, band], -8.0, 8.0) / 4.0)
            if band < FILTERED_BINS:
                for i in range(PHASE_FEATURES):
                    into[LEVEL_FEATURES + i] = fixed_point(phases[t, band, i])
                for i in range(2):
                    into[LEVEL_FEATURES + PHASE_FEATURES + i] = fixed_point(phases[t + 1, band, i])
                into[_HARMONICS] = harmonics[t, band]
        for group in range(groups):
            inputs[t * groups + group, first + GROUP * BACKWARD_FEATURES + group] = ONE
