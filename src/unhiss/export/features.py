"""What the network hears of a frame, as in `network.features` and `network.inputs`."""

import numpy as np

from unhiss.export.state import State
from unhiss.export.tensors import (
    Complex,
    Tensor,
    columns,
    concatenate,
    exp,
    log,
    maximum,
    minimum,
    pad,
    relu,
    smooth,
)
from unhiss.network.bands import GROUP, Edges
from unhiss.network.design import MARGIN, WINDOW
from unhiss.network.features import (
    EMPTY,
    LEVEL_BINS,
    LEVEL_FEATURES,
    PHASE_FEATURES,
    PRIOR_SMOOTHING,
    SCALE,
    LevelFeatures,
)


def level_features(power: Tensor, noise: Tensor, setup: LevelFeatures, state: State) -> Tensor:
    """`(bands, LEVEL_FEATURES)`."""
    bands = len(setup.edges) - 1
    weight, level = state.part(1), state.part(1)
    last_speech_snr, mean_log_power = state.part(bands), state.part(bands)
    kept = 1.0 - 1.0 / state.update(weight, weight * setup.memory + 1.0)
    level = state.update(level, smooth(level, log(power[:LEVEL_BINS].sum()), kept))
    both = _band_means(power, noise, setup.edges) + maximum(exp(level) * EMPTY, 1e-30)
    heard, noise = both[0], both[1]

    posterior = maximum(minimum(heard, 1e6 * noise) / noise, 1e-3)
    prior = maximum(smooth(last_speech_snr, relu(posterior - 1.0), PRIOR_SMOOTHING), 0.01)
    wiener, log_power = prior / (1.0 + prior), log(heard)
    state.update(last_speech_snr, wiener * wiener * posterior)
    change = log_power - state.update(mean_log_power, smooth(mean_log_power, log_power, kept))
    return columns(log(posterior), log(prior), log_power - level + 8.0, change) * SCALE


def _band_means(power: Tensor, noise: Tensor, edges: Edges) -> Tensor:
    bins = np.arange(edges[-1])[:, None]
    is_inside = (edges[:-1] <= bins) & (bins < edges[1:])
    rows = columns(power, noise)[: len(bins)].transpose()
    return rows @ (is_inside / np.maximum(np.diff(edges), 1))


def phase_features(now: Complex, last: Complex, above: Complex) -> Tensor:
    """`(bins, PHASE_FEATURES)`. The last frame and the bin above have a steady tone's signs."""
    parts = []
    for other in (last, above):
        coherence = (now * other.conjugate()).scaled(2.0 / (now.power() + other.power() + 1e-30))
        parts += [coherence.real, coherence.imag]
    return columns(*parts)


def live_inputs(levels: Tensor, phases: Tensor, groups: int, filtered: int) -> Tensor:
    """`(groups, LIVE_INPUTS)`, from the phases of so many `filtered` bins."""
    margin = MARGIN * LEVEL_FEATURES
    padded = pad(levels.reshape(-1), margin, margin).reshape(-1, LEVEL_FEATURES)
    windows = padded[GROUP * np.arange(groups)[:, None] + np.arange(WINDOW)]
    phases = pad(phases.reshape(-1), 0, (groups * GROUP - filtered) * PHASE_FEATURES)
    return concatenate(windows.reshape(groups, -1), phases.reshape(groups, -1))
