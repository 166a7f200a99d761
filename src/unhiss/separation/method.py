"""A way to separate, and those that have names."""

from dataclasses import dataclass
from typing import NamedTuple

from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.method import Method
from unhiss.errors import unknown_name
from unhiss.separation.iva import Fitting, Iva
from unhiss.separation.noisy_iva import NoisyIva
from unhiss.separation.post_filter import PostFilter
from unhiss.separation.priors import Gauss, Ggd, Hybrid, Laplace, LowRank, Prior, StudentT
from unhiss.separation.updates import NaturalGradient
from unhiss.stages import DecisionDirected, Fixed, Frames, Spp, Wiener
from unhiss.stages.settings import Settings


@dataclass(frozen=True)
class Separator(Settings):
    """Demixing → post-filter, with `enhancer` before or after.

    Before, all microphones get the same gains, which keeps the differences between them that
    demixing needs, unless `each_microphone` is to be denoised alone.
    """

    fitting: Fitting = Iva()
    post_filter: PostFilter | None = None
    enhancer: Method | str = "auto"
    each_microphone: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        find_method(self.enhancer)


def multistage(prior: Prior) -> Separator:
    """The system of the 2021 paper: natural gradient, and a decision-directed Wiener gain."""
    frames = Frames(seconds=0.064, overlap=0.75, window="hamming")
    fitting = Iva(prior, NaturalGradient(), frames, padding=2, start="identity")
    wiener = Method(frames, Spp(), DecisionDirected(0.98, quoted_hop=0.016), Wiener(), Fixed(-40))
    return Separator(fitting, enhancer=wiener, each_microphone=True)


class Entry(NamedTuple):
    method: Separator
    summary: str


CATALOGUE = {
    "auto": Entry(Separator(NoisyIva(), PostFilter()), "The best there is"),
    "laplace": Entry(Separator(Iva(Laplace())), "IVA with a Laplace prior (Kim et al. 2007)"),
    "ggd": Entry(Separator(Iva(Ggd())), "IVA with a generalised Gaussian prior"),
    "student-t": Entry(Separator(Iva(StudentT())), "IVA with a Student's t prior"),
    "hybrid": Entry(Separator(Iva(Hybrid())), "ggd in strong bins and laplace in the rest"),
    "gauss": Entry(Separator(Iva(Gauss())), "IVA with a time-varying Gaussian prior"),
    "ilrma": Entry(Separator(Iva(LowRank())), "Low-rank spectrograms (Kitamura et al. 2016)"),
}


def find_separator(method: str | Separator) -> Separator:
    """The method of that name; a `Separator` is returned as it is."""
    if isinstance(method, Separator):
        return method
    if not isinstance(method, str) or method not in CATALOGUE:
        raise unknown_name("separation method", method, CATALOGUE)
    return CATALOGUE[method].method
