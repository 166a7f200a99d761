"""Linear prediction of many frames at once. The first axis is the lag or the coefficient."""

import numpy as np

from unhiss.dsp.samples import Doubles


def levinson(correlation: Doubles, noise_floor: float = 1e-7) -> tuple[Doubles, Doubles, Doubles]:
    """The predictor a₁…aₚ of x[n] ≈ Σ aₖ x[n − k], the reflection coefficients, and the error.

    `noise_floor` keeps the predictor stable for a pure tone or an empty band.
    """
    predictor, reflection = np.zeros_like(correlation[1:]), np.zeros_like(correlation[1:])
    error = correlation[0] * (1 + noise_floor) + 1e-300
    for m in range(len(predictor)):
        predicted = np.einsum("k...,k...->...", predictor[:m], correlation[m:0:-1])
        reflection[m] = predictor[m] = (correlation[m + 1] - predicted) / error
        predictor[:m] -= reflection[m] * predictor[:m][::-1]
        error *= 1 - reflection[m] ** 2
    return predictor, reflection, error


def cepstrum(predictor: Doubles) -> Doubles:
    """cₙ = aₙ + Σ (k/n) cₖ aₙ₋ₖ, over k < n."""
    result = predictor.copy()
    for n in range(2, len(result) + 1):
        earlier = result[: n - 1] * predictor[n - 2 :: -1]
        result[n - 1] += np.tensordot(np.arange(1, n) / n, earlier, axes=1)
    return result
