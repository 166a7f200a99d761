"""The prior SNR from a small causal network. `training/network.py` is the same in PyTorch."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fastmath import clip, exp
from unhiss.dsp.kernel import inline, kernel
from unhiss.dsp.lanes import LANES
from unhiss.dsp.layers import add_rectified, advance_lstm, aligned, apply_dense, apply_shared
from unhiss.dsp.samples import Floats
from unhiss.errors import SettingError
from unhiss.stages.base import LEAST_SNR, Frame, PriorSnr, Step
from unhiss.stages.features import BANDS, FEATURES, POSTERIOR, PRIOR, Features, band_edges
from unhiss.stages.weights import (
    GROUP,
    MARGIN,
    SHIPPED,
    SUMMARY,
    WHOLE,
    WIDTH,
    WINDOW,
    Layers,
    load_weights,
)

_HOP_SECONDS = 0.016
# Sizes of activations, which are (channels, groups), flattened. A group is a lane.
_WIDE, _SUMMARY = WIDTH * LANES, SUMMARY * LANES


@dataclass(frozen=True)
class Network(PriorSnr):
    """Corrects the classical estimates with a trained network. `model` names other weights.

    It knows of noise that the tracker missed, so it also replaces γ, by its expectation 1 + ξ.
    With `listen_ahead`, it gets to know the voice and the noise from a recording's first seconds.
    """

    model: str = ""
    listen_ahead: bool = True

    @property
    def rehearses(self) -> bool:
        return self.listen_ahead

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model:
            load_weights(self.model)

    def start(self, frame: Frame) -> list[Step]:
        is_half_overlap = frame.hops(frame.size / frame.rate) == 2
        if not (is_half_overlap and math.isclose(frame.hop_seconds, _HOP_SECONDS, rel_tol=0.1)):
            raise SettingError("the network needs frames of 0.032 s with an overlap of 0.5")
        features, edges = Features.start(frame), band_edges(len(frame.power))
        bins = np.minimum(np.arange(len(frame.power)), edges[-1] - 1)
        bands = (np.searchsorted(edges, bins, side="right") - 1).astype(np.uint8)
        sizes = (2 * _WIDE + 4 * _SUMMARY, _WIDE, 2 * WHOLE, WHOLE, _WIDE, 4 * _WIDE)
        buffers = (aligned(np.zeros(size, np.float32)) for size in sizes)
        layers = load_weights(self.model or SHIPPED).layers
        return [features, NetworkState(layers, features.values, bands, *buffers)]


class NetworkState(NamedTuple):
    layers: Layers
    features: Floats
    band_of_bin: NDArray[np.uint8]
    # Inputs that a layer takes together lie side by side, so nothing is concatenated.
    groups: Floats  # the LSTM's output, x, three summaries, and news of the whole
    group_cell: Floats
    whole: Floats  # the LSTM's output, and its input
    whole_cell: Floats
    windows: Floats
    out: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        layers, groups, out = self.layers, self.groups, self.out
        x, context = groups[_WIDE : 2 * _WIDE], groups[_WIDE:]
        summaries, news = groups[2 * _WIDE : -_SUMMARY], groups[-_SUMMARY:]
        summary, whole = summaries[_SUMMARY : 2 * _SUMMARY], self.whole[WHOLE:]

        _cut_windows(self.features, self.windows)
        apply_shared(layers.embed, self.windows, out)
        add_rectified(out, 0.0, x)

        apply_shared(layers.first_summary, x, summary)
        apply_dense(layers.gather, summary, out)
        add_rectified(out, 0.0, whole)
        apply_dense(layers.whole_memory, self.whole, out)
        advance_lstm(out, self.whole_cell, self.whole, whole)
        apply_dense(layers.scatter, whole, news)
        _share_with_neighbours(summaries)
        apply_shared(layers.first_mix, context, out)
        add_rectified(out, 1.0, x)

        apply_shared(layers.group_memory, groups[: 2 * _WIDE], out)
        advance_lstm(out, self.group_cell, groups, x)
        apply_shared(layers.second_summary, x, summary)
        _share_with_neighbours(summaries)
        apply_shared(layers.second_mix, context, out)
        add_rectified(out, 1.0, x)

        apply_shared(layers.head, x, out)
        _set_snrs(self.features, out, self.band_of_bin, frame.prior_snr, frame.posterior_snr)


@inline
def _cut_windows(features: Floats, windows: Floats) -> None:
    for position in range(WINDOW):
        for group in range(LANES):
            band = group * GROUP + position - MARGIN
            if 0 <= band < BANDS:
                for feature in range(FEATURES):
                    at = np.uint64((position * FEATURES + feature) * LANES + group)
                    windows[at] = features[feature, np.uint64(band)]


@kernel
def _share_with_neighbours(summaries: Floats) -> None:
    below, own, above = summaries, summaries[_SUMMARY:], summaries[2 * _SUMMARY :]
    for i in range(_SUMMARY - 1):
        below[i + 1] = own[i]
    for i in range(_SUMMARY - 1):
        above[i] = own[i + 1]
    for row in range(0, _SUMMARY, LANES):
        below[row] = above[row + LANES - 1] = 0.0


@inline
def _prior_snr_for(odds: float) -> float:
    """The ξ at which the log-MMSE gain, with γ = 1 + ξ, is `odds` / (1 + `odds`) within 0.1 dB."""
    share = odds * (1.78 + 0.75 * odds * odds)
    return max(odds * share / (1.0 + share), LEAST_SNR)


@inline
def _set_snrs(
    features: Floats, head: Floats, band_of_bin: NDArray[np.uint8], prior: Floats, posterior: Floats
) -> None:
    bands = head[2 * BANDS :]
    for group in range(LANES):
        for position in range(GROUP):
            band, at = group * GROUP + position, 2 * position * LANES + group
            offset, trust = head[at], head[at + LANES]
            bands[band] = features[PRIOR, band] + offset + trust * features[POSTERIOR, band]
    for band in range(BANDS):
        bands[band] = _prior_snr_for(exp(clip(2.0 * bands[band], -16.0, 16.0)))
    for k in range(len(prior)):
        prior[k] = bands[band_of_bin[k]]
    for k in range(len(prior)):
        posterior[k] = 1.0 + prior[k]
