"""A start for IVA, which needs no geometry.

Most short frames belong to one talker. The differences of phase and level between microphones, in
all bins at once, are that talker's signature, so frames cluster by talker. A start from those
clusters has every bin in the same order, even the bins that noise all but covers.
"""

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.clustering import principal_subspace
from unhiss.separation.noise import short_frames_and_noise
from unhiss.separation.spectra import Matrices, adjoint, covariance, diagonal, power_of, product

_SPEECH_HZ = 4000
_NOISE_MARGIN = 3  # a bin counts for half when its power is this many times the noise's
_POWER_ITERATIONS = 8
_CLUSTER_ITERATIONS = 5


def initial_demixing(samples: Floats, rate: int, talkers: int) -> tuple[Matrices, Matrices]:
    """Demixing rows, `(bins, talkers, microphones)`, and the covariance of the noise."""
    framing, spectra, noise = short_frames_and_noise(samples, rate)
    power, speech = power_of(spectra), slice(framing.bins_in(_SPEECH_HZ))
    noise_power = diagonal(noise).sum(axis=1, keepdims=True)
    weights = 1 / (power.sum(axis=1, keepdims=True) + _NOISE_MARGIN * noise_power + f32(1e-20))
    signatures = _signatures(spectra[speech], power[speech], weights[speech])
    scores, steering = principal_subspace(signatures, talkers - 1, _POWER_ITERATIONS), []
    for membership in _clusters(scores, talkers):
        own = weights * membership
        talker = covariance(spectra, own) - own.mean(axis=2, keepdims=True) * noise
        steering.append(np.linalg.eigh(talker).eigenvectors[..., -1])
    # The nudge parts talkers who seem to be in one place.
    mixing = np.stack(steering, axis=2) + 1e-3 * np.eye(spectra.shape[1], talkers)
    gram = product(adjoint(mixing), mixing) + 1e-12 * np.eye(talkers)
    return np.asarray(np.linalg.solve(gram, adjoint(mixing)), complex), noise


def _signatures(spectra: Floats, power: Floats, weights: Floats) -> Floats:
    """`(features, frames)`: how each frame differs from the usual."""
    re, im = spectra[:, :1, 0], spectra[:, :1, 1]
    others_re, others_im = spectra[:, 1:, 0], spectra[:, 1:, 1]
    in_phase, quadrature = others_re * re + others_im * im, others_im * re - others_re * im
    features = np.concatenate([(power[:, 1:] - power[:, :1]) / 2, in_phase, quadrature], axis=1)
    features *= weights
    presence = power.sum(axis=1, keepdims=True) * weights
    features -= features @ presence.mT / (presence @ presence.mT + f32(1e-20)) * presence
    return features.reshape(-1, features.shape[2])


def _clusters(scores: Floats, count: int) -> Floats:
    """`(count, frames)`: how clearly each frame is one talker's, by k-means on directions."""
    centres = [scores[np.argmax(np.sum(scores**2, axis=1))]]
    while len(centres) < count:
        centres.append(scores[np.argmin(np.max(np.array(centres) @ scores.T, axis=0))])
    directions = np.array(centres)
    for _ in range(_CLUSTER_ITERATIONS):
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + f32(1e-20)
        likeness = directions @ scores.T
        membership = np.maximum(likeness, 0) * (likeness == likeness.max(axis=0))
        directions = membership @ scores
    return membership
