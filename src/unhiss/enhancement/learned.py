"""A method whose prior SNR is the network's, as an estimator of spectra."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.samples import Floats
from unhiss.dsp.spectral import Estimate
from unhiss.dsp.stft import Spectra, power_of
from unhiss.enhancement.estimators import Setup, apply_gains, heard, with_mutes
from unhiss.enhancement.initial_noise import InitialNoise
from unhiss.enhancement.loop import FrameLoop
from unhiss.enhancement.muting import MuteDetector
from unhiss.enhancement.tracking import tracking_steps
from unhiss.errors import SettingError
from unhiss.network.bands import FILTERED_BINS, band_of_each_bin
from unhiss.network.design import ASSESSMENTS
from unhiss.network.features import PRIOR, LevelFeatures, phase_features
from unhiss.network.inputs import backward_inputs, live_inputs
from unhiss.network.outputs import (
    add_filter_gain,
    assessments,
    correct_logits,
    filter_corrections,
    set_snrs,
)
from unhiss.network.passes import Pass
from unhiss.network.weights import Weights

ASSESSMENT = "assessment"
"""A finding beside those of `Frame`: a row that starts with the network's `ASSESSMENTS`."""

_HOP_SECONDS = 0.016
_TRACKED = ("power", "noise_power", "speech_presence", "prior_snr", "posterior_snr")
_BATCH_FRAMES = 64  # also the least future that the backward pass hears
_MOST_HELD_FRAMES = 40 * _BATCH_FRAMES  # more than a piece of a recording


@dataclass
class _Batch:
    """Frames that the live pass has heard. All but the first two lack the muted ones."""

    spectra: Spectra
    muted: NDArray[np.bool_]
    tracked: Floats  # the arrays of `_TRACKED`
    low: Spectra  # the filtered bins and one more, with room for a frame more at each end
    levels: Floats
    phases: Floats
    x: Floats
    logits: Floats


class NetworkEstimator:
    """Y = G · (X + Σ taps · X): the network filters the spectrum, and gives the gain its SNRs.

    If it `listens_ahead`, it holds frames back for the backward pass. Weights without one hear the
    `opening` once before they start.
    """

    def __init__(
        self,
        setup: Setup,
        weights: Weights,
        initial_noise: Floats | None,
        opening: Spectra | None,
        listens_ahead: bool,
    ) -> None:
        method, frame, gain_frame = setup.method, setup.frame(), setup.frame()
        is_half_overlap = frame.hops(frame.size / frame.rate) == 2
        if not (is_half_overlap and math.isclose(frame.hop_seconds, _HOP_SECONDS, rel_tol=0.1)):
            raise SettingError("the network needs frames of 0.032 s with an overlap of 0.5")
        self._setup, self._weights, self.noise_power = setup, weights, frame.noise_power
        # The loop keeps a row for the assessment, which only the backward pass can fill.
        self._names = ("gain", *("gain" if name == ASSESSMENT else name for name in setup.findings))
        steps = tracking_steps(method.noise, frame, initial_noise, setup.known_noise)
        self._tracker = FrameLoop(steps, frame, ["power"], _TRACKED)
        gain_steps = method.gain_steps(gain_frame, setup.least_gain)
        self._gain = FrameLoop(gain_steps, gain_frame, _TRACKED, self._names)

        bins = len(frame.power)
        self._levels = LevelFeatures.start(weights.edges, bins, frame.hop_seconds)
        self._band_of_bin = band_of_each_bin(weights.edges, bins)
        self._live = Pass(weights, "live", keeps_room=not setup.dereverb)
        self._last = np.zeros((setup.channels, min(bins, FILTERED_BINS + 1)), np.complex64)
        runs_backward = listens_ahead and weights.design.backward is not None
        self.latency = _MOST_HELD_FRAMES if runs_backward else 0
        self._held: list[_Batch] = []
        self._held_frames = 0

        if listens_ahead and not runs_backward and opening is not None:
            self._mutes = MuteDetector.start(frame)
            list(self.process(opening))
            frame.number[0] = gain_frame.number[0] = 0
            steps[0] = InitialNoise.start(frame, initial_noise)
            self._tracker = FrameLoop(steps, frame, ["power"], _TRACKED)
        self._mutes = MuteDetector.start(frame, initial_noise)

    def process(self, spectra: Spectra) -> Iterator[Estimate]:
        while len(spectra):
            count = _BATCH_FRAMES - self._held_frames % _BATCH_FRAMES
            (batch, head), spectra = self._run_forward(spectra[:count]), spectra[count:]
            if not self.latency:
                yield self._estimate(batch, batch.logits, filter_corrections(head, batch.low))
                continue
            self._held.append(batch)
            self._held_frames += len(batch.muted)
            if self._held_frames == _MOST_HELD_FRAMES:
                yield from self._release(kept=_BATCH_FRAMES)

    def flush(self) -> Iterator[Estimate]:
        return self._release(kept=0) if self._held else iter(())

    def _run_forward(self, spectra: Spectra) -> tuple[_Batch, Floats]:
        power = power_of(spectra)
        muted = self._mutes.mark(power)
        tracked = self._tracker.run(heard(power, muted)[:, None])
        low = np.zeros((len(tracked) + 2, *self._last.shape), np.complex64)
        low[0], low[1:-1] = self._last, heard(spectra[..., : low.shape[2]], muted)
        self._last = low[-2]
        levels, phases = self._levels.of(tracked), phase_features(low[1:], low[0])
        x, head, _ = self._live.run(live_inputs(levels, phases))
        logits = 2 * levels[..., PRIOR]
        correct_logits(head, levels, logits)
        return _Batch(spectra, muted, tracked, low, levels, phases, x, logits), head

    def _release(self, kept: int) -> Iterator[Estimate]:
        """Run backward over all that is held, and give out all but the last `kept` frames."""
        backward = Pass(self._weights, "backward", keeps_room=not self._setup.dereverb)
        answers, following = [], None
        for batch in reversed(self._held):
            if following:
                batch.low[-1], batch.phases[-1] = following.low[1], following.phases[0]
            following = batch
            inputs = backward_inputs(batch.x, batch.levels, batch.phases, batch.logits)
            _, head, whole = backward.run(inputs)
            head, logits = head[::-1].copy(), batch.logits.copy()
            correct_logits(head, batch.levels, logits)
            answers.append((logits, filter_corrections(head, batch.low), whole[::-1]))
        while self._held_frames > kept:
            batch = self._held.pop(0)
            self._held_frames -= len(batch.muted)
            yield self._estimate(batch, *answers.pop())

    def _estimate(
        self, batch: _Batch, logits: Floats, corrections: Spectra, whole: Floats | None = None
    ) -> Estimate:
        set_snrs(logits, self._band_of_bin, batch.tracked)
        found = self._gain.run(batch.tracked)
        # What a cap on the attenuation lets through is not filtered, lest the filter cancel it.
        corrections *= found[:, :1, : corrections.shape[2]] - np.float32(self._setup.least_gain)
        for row, name in enumerate(self._setup.findings, 1):
            if name == "gain":
                add_filter_gain(batch.low, corrections, found[:, row])
            elif name == ASSESSMENT and whole is not None:
                found[:, row, :ASSESSMENTS] = assessments(self._weights, whole)
        found = with_mutes(found, batch.muted, self._names)
        apply_gains(batch.spectra.view(np.float32), found)
        frames = np.flatnonzero(~batch.muted) if len(corrections) < len(found) else slice(None)
        batch.spectra[frames, :, : corrections.shape[2]] += corrections
        return Estimate(batch.spectra, found[:, 1:])
