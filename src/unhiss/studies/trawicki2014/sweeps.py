"""The paper's two estimators, and their sweeps of the prior's shape a."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pandas import Series, concat

from unhiss.dsp.bayesian_gain import gain
from unhiss.dsp.samples import Doubles
from unhiss.errors import SettingError
from unhiss.studies.scores import Noises, Scores, signed, within
from unhiss.studies.variants import NOISY, Variant

MEASURES = {
    "segsnr_unclamped": "Segmental SNR",
    "pesq_raw": "PESQ",
    "snr_loss": "SNR loss",
    "segsnr": "Clamped segmental SNR",
}
RAYLEIGH = 1
PRIORS_DB = (0, 5, 10)
INSTANT_DB = np.linspace(-15, 15, 61)  # γ − 1


@dataclass(frozen=True)
class Estimator:
    """`weights` are the values of p, rising; `favoured` bounds the paper's best shape for PESQ."""

    name: str
    beta: float
    weights: tuple[float, ...]
    recommended: float
    favoured: tuple[float, float]

    def method(self, weight: float | None = None) -> str:
        """The name of its sweep in the study."""
        return f"{self.name}, p = {signed(weight or self.recommended)}"


WE = Estimator("WE", 1, (-1, -0.5, -0.25), recommended=-1, favoured=(0.7, 0.8))
WCOSH = Estimator("WCOSH", 2, (-0.75, -0.5, -0.25), recommended=-0.5, favoured=(0.85, 0.9))
ESTIMATORS = (WE, WCOSH)


class Sweep:
    """One estimator at one weight, by default the recommended one, over its shapes."""

    def __init__(
        self, variants: Sequence[Variant], estimator: Estimator, weight: float | None = None
    ) -> None:
        self.name, (low, high) = estimator.method(weight), estimator.favoured
        self._beta = estimator.beta
        self._alpha = (weight or estimator.recommended) + 1 - estimator.beta  # p, or p − 1
        own = [one for one in variants if one.name == self.name]
        self._variants = {dict(one.swept).get("gain.shape", RAYLEIGH): one for one in own}
        self.shapes: list[float] = sorted(self._variants)
        self.favoured = [shape for shape in self.shapes if low <= shape <= high]
        if len(own) < 2 or len(own) != len(self.shapes) or self.shapes[-1] != RAYLEIGH:
            raise SettingError(f"methods.{self.name} must sweep gain.shape alone, up to 1")
        if not (weight or self.favoured):
            raise SettingError(f"methods.{self.name} needs a gain.shape from {low} to {high}")

    def improvement(self, scores: Scores, measure: str, *shapes: float) -> Series:
        """On the noisy input, so positive where it is better, averaged over `shapes`."""
        leads = [scores.lead(self._variants[shape].label, NOISY, measure) for shape in shapes]
        return concat(leads, axis=1).mean(axis=1)

    def best(
        self, scores: Scores, measure: str, among: Iterable[float] = (), noise: Noises = None
    ) -> float:
        """The shape with the largest mean improvement."""
        return max(
            among or self.shapes,
            key=lambda shape: within(self.improvement(scores, measure, shape), noise).mean(),
        )

    def gains_db(self) -> Doubles:
        """The gain for each of `PRIORS_DB`, the shapes and `INSTANT_DB`."""
        prior, shape, instant = np.meshgrid(PRIORS_DB, self.shapes, INSTANT_DB, indexing="ij")
        snrs = 10 ** (prior / 10), 1 + 10 ** (instant / 10)
        return 20 * np.log10(gain(*snrs, alpha=self._alpha, beta=self._beta, shape=shape))
