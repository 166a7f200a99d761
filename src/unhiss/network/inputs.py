"""The features, laid out as each pass takes them: `(frames, groups, inputs)`."""

import functools

import numpy as np

from unhiss.dsp.fastmath import clip, copy, exp, log
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.layers import Linear, Shorts, apply_dense, dense_layer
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

_SHARPNESS = f32(PITCH_SHARPNESS)


def live_inputs(levels: Floats, phases: Floats) -> Floats:
    """The levels of each group's bands and of a margin around them, and then its phases."""
    inputs = np.zeros((len(levels), levels.shape[1] // GROUP, LIVE_INPUTS), np.float32)
    levels, phases = (x.reshape(len(x), x.shape[1] * x.shape[2]) for x in (levels, phases))
    _live_inputs(levels, phases, inputs)
    return inputs


def backward_inputs(x: Floats, levels: Floats, phases: Floats, logits: Floats) -> Floats:
    """Last frame first. `x` and `logits` are the live pass's, and `phases` has a frame more."""
    inputs = np.zeros((*x.shape[:2], x.shape[2] + GROUP * BACKWARD_FEATURES), np.float32)
    score, comb = _pitch_layers()
    harmonics = np.empty((len(x), len(comb.bias)), np.float32)
    pitches, scratch = np.empty_like(score.bias), np.empty(len(score.bias), np.int16)
    _harmonics(score, comb, levels, logits, pitches, scratch, harmonics)
    _backward_inputs(x, levels, phases, logits, harmonics, inputs)
    return inputs


@functools.cache
def _pitch_layers() -> tuple[Linear, Linear]:
    combs, scores = pitch_combs()
    return dense_layer(scores, np.zeros_like(scores[:, 0])), dense_layer(combs.T, 0 * combs[0])


@kernel
def _live_inputs(levels: Floats, phases: Floats, inputs: Floats) -> None:
    for t in range(len(inputs)):
        for group in range(inputs.shape[1]):
            first = (group * GROUP - MARGIN) * LEVEL_FEATURES
            window = levels[t, max(first, 0) : first + WINDOW * LEVEL_FEATURES]
            copy(window, inputs[t, group, max(-first, 0) :])
            own = phases[t, group * GROUP * PHASE_FEATURES : (group + 1) * GROUP * PHASE_FEATURES]
            copy(own, inputs[t, group, WINDOW * LEVEL_FEATURES :])


@kernel
def _harmonics(
    score: Linear,
    comb: Linear,
    levels: Floats,
    logits: Floats,
    pitches: Floats,
    scratch: Shorts,
    harmonics: Floats,
) -> None:
    """Where the harmonics lie, by the pitches that fit what the live pass kept."""
    for t in range(len(levels)):
        root, energy = harmonics[t], 1e-18
        for k in range(FILTERED_BINS):
            root[k] = exp(levels[t, k, SHAPE] - 0.5 * log(1.0 + exp(-logits[t, k])))
            energy += root[k] * root[k]
        apply_dense(score, root, pitches, scratch)
        sharpness, total = _SHARPNESS / np.sqrt(energy), 0.0
        for p in range(len(pitches)):
            pitches[p] = exp(sharpness * pitches[p])
            total += pitches[p]
        for p in range(len(pitches)):
            pitches[p] /= total
        apply_dense(comb, pitches, harmonics[t], scratch)


@kernel
def _backward_inputs(
    x: Floats, levels: Floats, phases: Floats, logits: Floats, harmonics: Floats, inputs: Floats
) -> None:
    for t in range(len(x)):
        for group in range(x.shape[1]):
            row = inputs[len(x) - 1 - t, group]
            copy(x[t, group], row)
            for band in range(group * GROUP, (group + 1) * GROUP):
                into = row[x.shape[2] + band % GROUP * BACKWARD_FEATURES :]
                for i in range(LEVEL_FEATURES):
                    into[i] = levels[t, band, i]
                into[BACKWARD_FEATURES - 2] = clip(logits[t, band], -8.0, 8.0) / 4.0
                if band < FILTERED_BINS:
                    for i in range(PHASE_FEATURES):
                        into[LEVEL_FEATURES + i] = phases[t, band, i]
                    for i in range(2):
                        into[LEVEL_FEATURES + PHASE_FEATURES + i] = phases[t + 1, band, i]
                    into[BACKWARD_FEATURES - 1] = harmonics[t, band]
