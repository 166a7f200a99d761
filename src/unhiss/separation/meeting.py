"""Talkers at known places: who speaks in a stretch of the recording, and what each says."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation import cacgmm, spatial_wiener
from unhiss.separation.activity import PAUSE, Activity, moving_average
from unhiss.separation.beamformer import wiener_beamformer
from unhiss.separation.cacgmm import Covariances, weights_from
from unhiss.separation.counting import MAX_SOURCES
from unhiss.separation.framing import Framing
from unhiss.separation.masks import snr_mask
from unhiss.separation.microphones import at_most
from unhiss.separation.noise import short_frames_and_noise
from unhiss.separation.spectra import (
    Matrices,
    across_bins,
    across_frames,
    covariance,
    on_bins,
    power_of,
)

MICROPHONES = MAX_SOURCES
"""The cost of a point grows as the cube of their number."""

_BAND_HZ = 500
_KNOWN_SHARE = 15 / 16  # of the bins in which the talkers were located
_LOCATING_STEPS, _FINDING_STEPS, _LEARNING_STEPS, _WIENER_STEPS = 3, 3, 3, 3
_PRIOR_FRAMES = 4  # what a known place counts for, beside the frames of the stretch
_UNKNOWN = 0.01  # of that, in the bins above
_LOCAL = f32(0.8)  # of a band's weights, which follow that band alone
_AMPLE_SECONDS = 2.5  # of each talker, for IVA
_HEARD = 0.22  # of the leading output's count, down to which another may be more than a leak
_MASK_ERROR = 0.15  # of the power, where talkers overlap


@dataclass(frozen=True)
class SpatialModel:
    """Each talker's spatial covariance, in the bins of `framing`."""

    framing: Framing
    covariances: Covariances
    is_overlapped: bool  # the excerpts as a whole

    @staticmethod
    def fit(excerpts: Floats, rate: int, weights: Floats) -> "SpatialModel":
        """From the talkers' `weights` in the frames of the excerpts, as they were counted."""
        framing = Framing.of(cacgmm.FRAME_SECONDS, rate)
        spectra, saliency = _analysed(excerpts, framing)
        covariances, weights = cacgmm.fit(spectra, saliency, weights, _LOCATING_STEPS)
        activity = Activity(weights[0] * saliency.sum(axis=0), framing)
        return SpatialModel(framing, covariances, activity.is_overlapped)

    def on(self, framing: Framing) -> Covariances:
        """For the first bins of another framing: as many as are known."""
        ratio = (framing.rate / framing.size) / (self.framing.rate / self.framing.size)
        nearest = np.arange(0, _KNOWN_SHARE * self.framing.bins, ratio)[: framing.bins]
        return self.covariances[nearest.round().astype(int)]


class Stretch:
    """Up to about half a minute of `(samples, microphones)`, and its `activity`."""

    def __init__(self, samples: Floats, rate: int, model: SpatialModel) -> None:
        self._samples, self._framing = samples, Framing.of(cacgmm.FRAME_SECONDS, rate)
        self._spectra, self._saliency = _analysed(samples, self._framing)
        self._known = model.on(self._framing)
        bins, talkers = self._known.shape[:2]
        self._weights = np.ones((1, talkers, self._spectra.shape[3]), np.float32)
        for _ in range(_FINDING_STEPS):
            given = (self._spectra[:bins], self._saliency[:bins], self._known, self._weights)
            counts = cacgmm.e_step(*given, bins).counts
            self._weights = weights_from(counts)
        self.activity = Activity(counts[0], self._framing)

    def suits_iva(self) -> bool:
        """Whether several talk at once with a microphone each, or two say enough to be fitted.

        With more than two in turns, masks do better.
        """
        activity, talkers = self.activity, len(self.activity.present)
        if activity.is_overlapped:
            return 2 <= talkers <= self._samples.shape[1]
        frames = activity.is_speaking[activity.present].sum(axis=1)
        return talkers == 2 and bool(frames.min() > self._framing.frames_in(_AMPLE_SECONDS))

    def from_iva(self, outputs: Floats) -> Floats | None:
        """`(samples, talkers)`, from an output for each talker present, in any order.

        What IVA leaves on the output of a silent talker goes back to those who speak. There is
        no result if it leaves more there than masks would get wrong.
        """
        present, spectra = self.activity.present, self._framing.analyse(outputs)
        known = slice(len(self._known))
        power = power_of(spectra[known]) + f32(1e-20)
        counts = np.einsum("knt,kt->nt", power / power.sum(axis=1)[:, None], self._saliency[known])
        _, order = linear_sum_assignment(-self.activity.counts[present] @ counts.T)
        if self._leak(power.sum(axis=0)[order]) > _MASK_ERROR * self.activity.overlap:
            return None
        heard = across_frames(counts[order]) + f32(1e-20)
        is_heard = heard >= _HEARD * heard.max(axis=0)
        is_heard &= heard > PAUSE * heard.max(axis=0).mean()
        speaks = (moving_average(is_heard, self._framing) > 0) | self.activity.may_speak[present]
        speaks |= ~speaks.any(axis=0)
        spectra = spectra.take(order, axis=1)
        leak = np.einsum("knpt,nt->kpt", spectra, (~speaks).astype(np.float32))
        spectra += leak[:, None] * (heard / np.sum(heard * speaks, axis=0))[:, None]
        spectra *= speaks[:, None]
        talkers = np.zeros((len(outputs), self._known.shape[1]), np.float32)
        talkers[:, present] = self._framing.synthesise(spectra, len(outputs))
        return talkers

    def by_masks(self, *, beamform: bool) -> Floats:
        """`(samples, talkers)`. They add up to the first microphone, unless they are beamformed."""
        (bins, size, _, _), band = self._spectra.shape, self._framing.bins_in(_BAND_HZ)
        may_speak = np.where(self.activity.may_speak, f32(1), cacgmm.LEAST_WEIGHT)
        covariances = cacgmm.isotropic(bins, len(may_speak), size)
        covariances[: len(self._known)] = self._known
        prior = _PRIOR_FRAMES * covariances
        prior[len(self._known) :] *= _UNKNOWN
        weights = self._weights * may_speak
        for _ in range(_LEARNING_STEPS):
            found = cacgmm.e_step(self._spectra, self._saliency, covariances, weights, band)
            covariances = cacgmm.normalised(found.scatter + prior)
            shared = weights_from(found.counts.sum(axis=0, keepdims=True))
            weights = (_LOCAL * weights_from(found.counts) + (1 - _LOCAL) * shared) * may_speak
        variance = cacgmm.e_step(self._spectra, self._saliency, covariances, weights, band).variance
        variance += across_frames(across_bins(variance, 1))
        variance /= 2
        beams = self._beams(shared * may_speak) if beamform else np.eye(1, size, dtype=complex)
        beams = np.broadcast_to(beams, covariances.shape[:3])
        talkers = spatial_wiener.source_images(
            self._spectra, covariances, variance, beams, _WIENER_STEPS
        )
        return self._framing.synthesise(talkers, len(self._samples))

    def _leak(self, power: Floats) -> float:
        """The most that a talker who speaks alone has on other outputs, of `(outputs, frames)`."""
        may_speak = self.activity.may_speak[self.activity.present]
        is_alone = may_speak & (may_speak.sum(axis=0) == 1)
        total = power.sum(axis=0)
        return float(np.max(np.sum((total - power) * is_alone, 1) / (is_alone @ total + 1e-20)))

    def _beams(self, weights: Floats) -> Matrices:
        """`(bins, talkers, microphones)`: towards each, against the steady noise."""
        samples = at_most(self._samples, MICROPHONES)
        noise = on_bins(short_frames_and_noise(samples, self._framing.rate)[2], self._framing.bins)
        talkers = (covariance(self._spectra, own[None, None] / own.mean()) for own in weights[0])
        return np.concatenate([wiener_beamformer(talker, noise) for talker in talkers], axis=1)


def _analysed(samples: Floats, framing: Framing) -> tuple[Floats, Floats]:
    """The spectra, and the saliency of each point."""
    spectra = framing.analyse(at_most(samples, MICROPHONES))
    return spectra, snr_mask(power_of(spectra).sum(axis=1)) ** 2
