"""What a talker's spectra are taken to be like.

A prior with the score φ(y) = y/λ is, for one step, a Gaussian of variance λ. So each gives the
variances that it expects, and any update rule can use them. r² is an output's power in a frame,
over all bins, in units of its mean.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.demixer import Demixer
from unhiss.separation.spectra import power_of
from unhiss.stages.settings import Count, Fraction, Positive, Range, Settings

_FLOOR = f32(1e-3)  # of the mean power, lest a few silent frames decide everything
_LEAST = f32(1e-20)


@dataclass(frozen=True)
class Prior(Settings):
    def variances(self, demixer: Demixer) -> Iterator[tuple[Floats, int]]:
        """Before each step: `(bands, talkers, frames)`, and the bins in a band."""
        raise NotImplementedError


@dataclass(frozen=True)
class Spherical(Prior):
    """One variance for all the bins of a frame, which is what holds a talker's bins together."""

    def variances(self, demixer: Demixer) -> Iterator[tuple[Floats, int]]:
        while True:
            yield self.matched(_frame_power(demixer)), demixer.framing.bins

    def matched(self, power: Floats) -> Floats:
        """λ, scaled so that outputs of unit power stay so, whatever the prior's own scale."""
        variance = self.variance(power + _FLOOR)
        return variance * np.mean((power + _FLOOR) / variance, axis=-1, keepdims=True)

    def variance(self, power: Floats) -> Floats:
        """λ(r²), to within a factor."""
        raise NotImplementedError


@dataclass(frozen=True)
class Laplace(Spherical):
    """φ = y/r (the 2021 paper's eq. 13)."""

    def variance(self, power: Floats) -> Floats:
        return np.sqrt(power)


@dataclass(frozen=True)
class Ggd(Spherical):
    """Generalised Gaussian, exp(−r^shape): φ = y/r^(4/3) by default (eq. 15)."""

    shape: Annotated[float, Range(0.01, 1.99)] = 2 / 3

    def variance(self, power: Floats) -> Floats:
        return power ** f32(1 - self.shape / 2)


@dataclass(frozen=True)
class StudentT(Spherical):
    """φ = y/(1 + r²/ν) for ν `degrees` of freedom."""

    degrees: Positive = 0.02

    def variance(self, power: Floats) -> Floats:
        return 1 + power / f32(self.degrees)


@dataclass(frozen=True)
class Gauss(Spherical):
    """A Gaussian whose variance changes with time: φ = y/r²."""

    def variance(self, power: Floats) -> Floats:
        return power


@dataclass(frozen=True)
class Hybrid(Prior):
    """`strong` in bins whose normalised energy reaches `threshold`, else `weak` (eq. 17)."""

    strong: Spherical = Ggd()
    weak: Spherical = Laplace()
    threshold: Fraction = 0.5
    scale: Literal["decibels", "linear"] = "decibels"

    def variances(self, demixer: Demixer) -> Iterator[tuple[Floats, int]]:
        is_strong = (self.normalised_energy(demixer) >= self.threshold)[:, None, None]
        while True:
            power = _frame_power(demixer)
            yield np.where(is_strong, self.strong.matched(power), self.weak.matched(power)), 1

    def normalised_energy(self, demixer: Demixer) -> NDArray[np.float64]:
        """The mixture's in each bin, from 0 in the weakest to 1 in the strongest."""
        energy = np.einsum("kmm->k", demixer.mixture).real
        energy = np.log(energy) if self.scale == "decibels" else energy
        return (energy - energy.min()) / max(np.ptp(energy), 1e-300)


@dataclass(frozen=True)
class LowRank(Prior):
    """ILRMA (Kitamura et al. 2016): λ = BA, a few spectra B that come and go by A."""

    bases: Count = 2

    def variances(self, demixer: Demixer) -> Iterator[tuple[Floats, int]]:
        bins, _, _, frames = demixer.outputs.shape
        random = np.random.default_rng(0).uniform
        # Nearly flat spectra start it off as `Gauss`, which keeps a talker's bins together.
        spectra = random(0.9, 1, (demixer.talkers, bins, self.bases)).astype(np.float32)
        activity = random(0.1, 1, (demixer.talkers, self.bases, frames)).astype(np.float32)
        activity *= _frame_power(demixer).swapaxes(0, 1) + _FLOOR
        while True:
            power = power_of(demixer.outputs).swapaxes(0, 1) + _FLOOR
            inverse, rows = 1 / (spectra @ activity), spectra.mT
            activity *= np.sqrt((rows @ (power * inverse**2)) / (rows @ inverse))
            inverse, columns = 1 / (spectra @ activity), activity.mT
            spectra *= np.sqrt(((power * inverse**2) @ columns) / (inverse @ columns))
            variance = spectra @ activity
            spectra /= variance.mean(axis=2, keepdims=True)  # which keeps the outputs' scale
            yield (spectra @ activity).swapaxes(0, 1), 1


def _frame_power(demixer: Demixer) -> Floats:
    power = power_of(demixer.outputs).sum(axis=0, keepdims=True) + _LEAST
    return power / power.mean(axis=-1, keepdims=True)
