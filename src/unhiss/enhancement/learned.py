"""A method whose prior SNR is the network's, as an estimator of spectra."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from unhiss.dsp.binding import Bound
from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.dsp.spectral import Estimate
from unhiss.dsp.stft import Spectra, power_of
from unhiss.enhancement.backward import MOST_HELD_FRAMES, BackwardPass, Heard
from unhiss.enhancement.estimators import Setup, apply_gains, unmuted, with_mutes
from unhiss.enhancement.initial_noise import InitialNoise
from unhiss.enhancement.loop import FrameLoop
from unhiss.enhancement.muting import MuteDetector
from unhiss.enhancement.tracking import tracking_steps
from unhiss.errors import SettingError
from unhiss.network.bands import FILTERED_BINS, HOP_SECONDS, band_of_each_bin
from unhiss.network.design import ASSESSMENTS
from unhiss.network.features import LevelFeatures
from unhiss.network.inference import Answer, run_forward, run_forward_fused
from unhiss.network.outputs import add_filtered, assessments, nearest_gains, set_snrs
from unhiss.network.passes import Pass
from unhiss.network.weights import Weights
from unhiss.stages.base import Frame

ASSESSMENT = "assessment"
"""A finding beside those of `Frame`: a row that starts with the network's `ASSESSMENTS`."""

_TRACKED = ("power", "noise_power", "speech_presence")
_FOR_GAIN = (*_TRACKED, "prior_snr", "posterior_snr")
_BATCH_FRAMES = 100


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
        *,
        listens_ahead: bool,
        is_live: bool,
    ) -> None:
        method, frame, gain_frame = setup.method, setup.frame(), setup.frame()
        is_half_overlap = frame.hops(frame.size / frame.rate) == 2
        if not (is_half_overlap and math.isclose(frame.hop_seconds, HOP_SECONDS, rel_tol=0.1)):
            raise SettingError("the network needs frames of 0.032 s with an overlap of 0.5")
        self._setup, self._weights, self.noise_power = setup, weights, frame.noise_power
        self._names = ("gain", *(set(setup.findings) - {"gain", ASSESSMENT}))
        steps = tracking_steps(method.noise, frame, initial_noise, setup.known_noise)
        self._tracker = FrameLoop(steps, frame, ["power"], _TRACKED)
        gain_steps = method.gain_steps(gain_frame, setup.least_gain)
        self._gain = FrameLoop(gain_steps, gain_frame, _FOR_GAIN, self._names)

        bins, runs_backward = len(frame.power), listens_ahead and bool(weights.design.backward)
        self._band_of_bin = band_of_each_bin(weights.edges, bins)
        self._forward = Bound(
            run_forward_fused if is_live else run_forward,
            Pass.start(weights, "live", keeps_room=not setup.dereverb, guesses=runs_backward),
            LevelFeatures.start(weights.edges, bins, frame.hop_seconds),
        )
        self._last = np.zeros((setup.channels, min(bins, FILTERED_BINS + 1)), np.complex64)
        self._backward = BackwardPass(weights, not setup.dereverb) if runs_backward else None
        self.latency = MOST_HELD_FRAMES if runs_backward else 0

        if listens_ahead and not runs_backward and opening is not None:
            self._warm_up(opening, frame)
            gain_frame.number[0] = 0
            steps[0] = InitialNoise.start(frame, initial_noise)
            self._tracker = FrameLoop(steps, frame, ["power"], _TRACKED)
        self._mutes = MuteDetector(frame, initial_noise)

    def process(self, spectra: Spectra) -> Iterator[Estimate]:
        while len(spectra):
            count = min(_BATCH_FRAMES, self._backward.space()) if self._backward else _BATCH_FRAMES
            batch, spectra = self._hear(spectra[:count]), spectra[count:]
            answered = self._backward.add(batch) if self._backward else [(batch, batch.forward)]
            yield from itertools.starmap(self._estimate, answered)

    def flush(self) -> Iterator[Estimate]:
        return itertools.starmap(self._estimate, self._backward.release() if self._backward else [])

    def _warm_up(self, opening: Spectra, frame: Frame) -> None:
        """Hear the opening and go back to its start, with what the stages have learnt."""
        self._mutes = MuteDetector(frame)
        list(self.process(opening))
        self._last, frame.number[0] = np.zeros_like(self._last), 0

    def _hear(self, spectra: Spectra) -> Heard:
        power = power_of(spectra)
        muted = self._mutes.mark(power)
        tracked = self._tracker.run(unmuted(power, muted)[:, None])
        low = np.zeros((len(tracked) + 2, *self._last.shape), np.complex64)
        low[0], low[1:-1] = self._last, unmuted(spectra[..., : low.shape[2]], muted)
        self._last = low[-2]
        return Heard(spectra, muted, tracked, low, *self._forward(tracked, low))

    def _estimate(self, batch: Heard, answer: Answer) -> Estimate:
        given = np.empty((len(batch.tracked), len(_FOR_GAIN), len(self._band_of_bin)), np.float32)
        given[:, : len(_TRACKED)] = batch.tracked
        set_snrs(answer.logits, self._band_of_bin, given)
        found, sound = self._gain.run(given), unmuted(batch.spectra, batch.muted)
        apply_gains(sound.view(np.float32), found)
        add_filtered(answer.head, batch.low, found, f32(self._setup.least_gain), sound)
        if sound is not batch.spectra:
            batch.spectra[~batch.muted] = sound
        if self._setup.findings:
            found = self._findings(batch, answer, found, sound)
        return Estimate(batch.spectra, found)

    def _findings(self, batch: Heard, answer: Answer, found: Floats, cleaned: Spectra) -> Floats:
        names = self._setup.findings
        rows = dict(zip(self._names, found.swapaxes(0, 1), strict=True))
        low = slice(1, batch.low.shape[2] - 1)
        rows["gain"][:, low] = nearest_gains(batch.low[1:-1, :, low], cleaned[:, :, low])
        if ASSESSMENT in names:
            rows[ASSESSMENT] = np.zeros_like(rows["gain"])
            rows[ASSESSMENT][:, :ASSESSMENTS] = assessments(self._weights, answer.whole)
        return with_mutes(np.stack([rows[name] for name in names], axis=1), batch.muted, names)
