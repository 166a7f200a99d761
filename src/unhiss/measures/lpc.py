"""Linear prediction of many frames at once, by the autocorrelation method."""

from functools import cached_property

import numpy as np

from unhiss.dsp.lpc import cepstrum, levinson
from unhiss.dsp.samples import Doubles

_NOISE_FLOOR = 1e-13  # keeps the error positive for a frame that is constant or a pure tone


class LinearPrediction:
    """All-pole models of frames `(2, frames, samples)`: clean, then processed.

    `filters` holds the error filters (1, a₁, …), `(order + 1, 2, frames)`, and `error` the
    energy σ² that each leaves of its own frame.
    """

    def __init__(self, samples: Doubles, order: int) -> None:
        width = samples.shape[-1]
        correlation = np.array(
            [np.vecdot(samples[..., lag:], samples[..., : width - lag]) for lag in range(order + 1)]
        )
        correlation[0] *= 1 + _NOISE_FLOOR
        self._clean_correlation = correlation[:, 0]
        predictor, _, self.error = levinson(correlation, noise_floor=0)
        self.filters = np.concatenate([np.ones_like(predictor[:1]), -predictor])

    @cached_property
    def likelihood_ratio(self) -> Doubles:
        """What the processed frame's filter leaves of the clean frame, over what its own does."""
        lags = np.arange(len(self.filters))
        toeplitz = self._clean_correlation[np.abs(lags[:, None] - lags)]
        # aᵀRa = σ² + dᵀRd for d = a − a_clean, which does not cancel when the two are close.
        difference = self.filters[:, 1] - self.filters[:, 0]
        excess = np.einsum("if,ijf,jf->f", difference, toeplitz, difference)
        return 1 + np.maximum(excess, 0) / self.error[0]

    def cepstra(self) -> Doubles:
        """Cepstral coefficients 1 to `order`, `(order, 2, frames)`."""
        return cepstrum(-self.filters[1:])
