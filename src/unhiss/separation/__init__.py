"""Separating talkers who were recorded by several microphones."""

from unhiss.separation.arrays import TalkersWarning, separate
from unhiss.separation.files import separate_file
from unhiss.separation.iva import Iva
from unhiss.separation.method import Separator, multistage
from unhiss.separation.noisy_iva import NoisyIva
from unhiss.separation.post_filter import PostFilter
from unhiss.separation.priors import Gauss, Ggd, Hybrid, Laplace, LowRank, Spherical, StudentT
from unhiss.separation.turns import Turn, find_turns
from unhiss.separation.updates import NaturalGradient, Pairwise
from unhiss.separation.wpe import Wpe

__all__ = [
    "Gauss",
    "Ggd",
    "Hybrid",
    "Iva",
    "Laplace",
    "LowRank",
    "NaturalGradient",
    "NoisyIva",
    "Pairwise",
    "PostFilter",
    "Separator",
    "Spherical",
    "StudentT",
    "TalkersWarning",
    "Turn",
    "Wpe",
    "find_turns",
    "multistage",
    "separate",
    "separate_file",
]
