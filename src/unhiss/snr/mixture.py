"""Mixtures of Gaussians with diagonal covariances, fitted by expectation-maximisation."""

from typing import NamedTuple, Self

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.snr.codebook import Codebook

_TOLERANCE = 2e-3  # nats a frame
_MOST_PASSES = 100
_LEAST_VARIANCE = 1e-3  # of that of all frames
_LEAST_EXPONENT = -60.0  # denormal numbers are slow


class Mixture(NamedTuple):
    """One mixture, or a stack of them along a first axis."""

    weights: Floats  # (size, 1)
    means: Floats  # (size, order)
    variances: Floats  # (size, order)

    @classmethod
    def fit(cls, features: Floats, size: int) -> Self:
        """Start from the cells of a codebook for `(order, frames)` features."""
        cells = Codebook.fit(features, size).nearest(features)
        shares = (np.arange(size)[:, None] == cells).astype(np.float32)
        return cls._maximise(shares, _moments(features)).refit(features)

    def refit(self, features: Floats) -> Self:
        """Expectation-maximisation, from this mixture."""
        mixture, moments, last = self, _moments(features), -np.inf
        for _ in range(_MOST_PASSES):
            shares, log_likelihood = mixture._expect(moments)
            mixture = self._maximise(shares / shares.sum(axis=0), moments)
            if log_likelihood.mean() < last + _TOLERANCE:
                break
            last = log_likelihood.mean()
        return mixture

    def score(self, features: Floats) -> Floats:
        """Each mixture's log-likelihood, summed over frames."""
        return self._expect(_moments(features))[1].sum(axis=-1)

    def _expect(self, moments: Floats) -> tuple[Floats, Floats]:
        """Each Gaussian's share of each frame, up to a factor, and the frame's log-likelihood."""
        precisions = 1 / self.variances
        spread = np.square(self.means) * precisions + np.log(2 * np.pi * self.variances)
        constants = np.log(self.weights) - spread.sum(axis=-1, keepdims=True) / 2
        joint = np.concatenate([constants, self.means * precisions, -precisions / 2], -1) @ moments
        most = joint.max(axis=-2)
        joint -= most[..., None, :]
        np.exp(np.clip(joint, _LEAST_EXPONENT, 0, out=joint), out=joint)
        return joint, most + np.log(joint.sum(axis=-2))

    @classmethod
    def _maximise(cls, shares: Floats, moments: Floats) -> Self:
        order = len(moments) // 2
        counts, sums, squares = np.split(shares @ moments.T, [1, 1 + order], axis=1)
        counts = np.maximum(counts, 1e-3)
        means = sums / counts
        least = _LEAST_VARIANCE * moments[1 : 1 + order].var(axis=1) + 1e-9
        return cls(counts / counts.sum(), means, np.maximum(squares / counts - means**2, least))


def _moments(features: Floats) -> Floats:
    """(1, x, x²), in which the logarithm of a Gaussian is linear."""
    return np.vstack([np.ones_like(features[0]), features, np.square(features)])
