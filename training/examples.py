"""From a scene to what the network sees, and what it is judged against."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from training.scenes import Scene
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra
from unhiss.enhancement.catalogue import LEARNED
from unhiss.enhancement.pipeline import Pipeline
from unhiss.enhancement.priming import LOOK_AHEAD_SECONDS, noise_ahead
from unhiss.stages import DecisionDirected, Frame, Step, Wiener
from unhiss.stages.features import BANDS, FEATURES, SINGLE_BINS, Features, band_edges
from unhiss.stages.recorder import Recorder

_TRACKER_ALONE = replace(LEARNED, prior=DecisionDirected(), gain=Wiener())


class Example(NamedTuple):
    features: Floats  # (frames, BANDS, FEATURES)
    # (frames, 3, BANDS): the noisy and clean amplitudes, and the cosine of the angle between
    # them. Those are all that the error of a real gain depends on.
    truth: Floats
    is_live: bool


def make_example(scene: Scene, is_live: bool) -> Example:
    """The features come from the shipped pipeline, started as in `Enhancer` or as in `enhance`."""
    size, hop = LEARNED.frames.size_and_hop(scene.rate)
    rows = np.zeros((len(scene.noisy) // hop, FEATURES * BANDS), np.float32)

    def record(frame: Frame) -> list[Step]:
        features = Features.start(frame)
        return [features, Recorder(features.values.reshape(-1), rows)]

    pipeline = Pipeline(_TRACKER_ALONE, scene.rate, 1, extra_steps=record)
    if not is_live:
        ahead = scene.noisy[None, : round(LOOK_AHEAD_SECONDS * scene.rate)]
        pipeline.restart(noise_ahead(pipeline.stft.power(ahead), pipeline.frame))
    noisy, clean = _spectra(scene.noisy, size, hop), _spectra(scene.clean, size, hop)
    pipeline.gains(pipeline.stft.power(np.pad(scene.noisy, (size - hop, 0))[None]))

    products = [
        _real_product(noisy, noisy),
        _real_product(clean, clean),
        _real_product(noisy, clean),
    ]
    truth = np.stack([_band_sums(product) for product in products], axis=1)
    truth[:, :2] = np.sqrt(truth[:, :2])
    truth[:, 2] /= truth[:, 0] * truth[:, 1] + np.float32(1e-12)
    features = rows.reshape(-1, FEATURES, BANDS).transpose(0, 2, 1)
    return Example(np.ascontiguousarray(features), truth, is_live)


def _spectra(audio: Floats, size: int, hop: int) -> Spectra:
    window = np.sin(np.pi * (np.arange(size, dtype=np.float32) + 0.5) / size) * np.float32(2 / size)
    return scipy.fft.rfft(sliding_window_view(np.pad(audio, (size - hop, 0)), size)[::hop] * window)


def _real_product(a: Spectra, b: Spectra) -> Floats:
    return a.real * b.real + a.imag * b.imag


def _band_sums(values: Floats) -> Floats:
    edges = band_edges(values.shape[1])
    sums = np.zeros((len(values), BANDS), np.float32)
    sums[:, :SINGLE_BINS] = values[:, :SINGLE_BINS]
    starts = np.unique(edges[SINGLE_BINS:])
    wide = np.add.reduceat(values, starts, axis=1)[:, :-1]
    sums[:, SINGLE_BINS : SINGLE_BINS + wide.shape[1]] = wide
    return sums
