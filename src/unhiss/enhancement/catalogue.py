"""The methods that have names."""

from dataclasses import replace
from typing import NamedTuple

from unhiss.enhancement.method import Method
from unhiss.errors import unknown_name
from unhiss.stages import (
    Bayesian,
    Cochlear,
    DecisionDirected,
    FirstPassDirected,
    Fixed,
    Frames,
    FrameSnr,
    FrequencyWeighted,
    Imcra,
    LowCut,
    MaskedCochlear,
    Network,
    PeakWeighted,
    PresenceDirected,
    PresenceSmoothed,
    PresenceWeighted,
    SnrAdaptive,
    Spp,
    Wiener,
)
from unhiss.stages.network import NETWORK_FLOOR

CLASSIC = Method(
    noise=Spp(smoothing=0.91, speech_snr_db=13),
    prior=PresenceDirected(
        min_db=-14,
        quoted_hop=0.016,
        speech_smoothing=0.85,
        span_hz=750,
        speech_min_db=-3,
        pause_margin_db=1.8,
        subtraction=0,
    ),
    gain=Bayesian(alpha=-1, beta=0.5),  # any steeper, and it needs the slower table
    floor=LowCut(-17),
)

LEARNED = Method(
    noise=Spp(smoothing=0.88),  # the network was trained on this tracker's estimates
    prior=Network(),
    gain=Bayesian(beta=0),
    floor=NETWORK_FLOOR,
)

OM_LSA = Method(
    frames=Frames(seconds=0.032, overlap=0.75, window="hamming"),
    noise=Imcra(),
    prior=DecisionDirected(smoothing=0.95, min_db=-18),
    gain=Bayesian(beta=0),
    floor=PresenceWeighted(),
)

_MASKED_GAIN = Bayesian(alpha=PeakWeighted(), beta=MaskedCochlear(d4=6.7, high=2))

MASKED_BETA = Method(
    frames=Frames(seconds=0.020, overlap=0.75, window="hamming"),
    noise=Imcra(),
    prior=FirstPassDirected(),
    gain=_MASKED_GAIN,
    floor=PresenceSmoothed(),
)


def weighted_euclidean(weight: float = -1.0, shape: float = 1.0) -> Bayesian:
    """The cost χ^p (χ − χ̂)² for `weight` p."""
    return Bayesian(alpha=weight, beta=1, shape=shape)


def weighted_cosh(weight: float = -0.5, shape: float = 1.0) -> Bayesian:
    """The cost χ^p (χ/χ̂ + χ̂/χ − 1) for `weight` p."""
    return Bayesian(alpha=weight - 1, beta=2, shape=shape)


def _baseline(gain: Bayesian | Wiener) -> Method:
    """The stages that a paper leaves open, as chosen in docs/papers.md."""
    prior = DecisionDirected(smoothing=0.96, min_db=-25, quoted_hop=0.016)
    return Method(noise=Spp(), prior=prior, gain=gain, floor=Fixed(-15))


class Entry(NamedTuple):
    method: Method
    summary: str


CATALOGUE = {
    "auto": Entry(LEARNED, "The best there is"),
    "learned": Entry(LEARNED, "A network takes out noise and echo"),
    "fast": Entry(
        replace(LEARNED, prior=Network(listen_ahead=False)),
        "The network's live pass alone, at the highest speed",
    ),
    "classic": Entry(CLASSIC, "The best without trained weights"),
    "wiener": Entry(_baseline(Wiener()), "Wiener filter"),
    "mmse": Entry(_baseline(Bayesian()), "MMSE amplitude (Ephraim and Malah 1984)"),
    "log-mmse": Entry(_baseline(Bayesian(beta=0)), "MMSE log amplitude (Ephraim and Malah 1985)"),
    "om-lsa": Entry(OM_LSA, "log-mmse under speech presence (Cohen and Berdugo 2001)"),
    "log-mmse-ggd": Entry(
        _baseline(Bayesian(beta=0, shape=0.5)), "log-mmse under a generalised Gamma prior"
    ),
    "beta-order": Entry(
        _baseline(Bayesian(beta=FrameSnr(high=2))),
        "Beta by the frame's SNR (You, Koh and Rahardja 2005)",
    ),
    "we": Entry(_baseline(weighted_euclidean()), "Weighted Euclidean cost (Loizou 2005)"),
    "we-chi": Entry(
        _baseline(weighted_euclidean(shape=0.75)),
        "we under a Chi prior (Trawicki and Johnson 2014)",
    ),
    "wcosh": Entry(_baseline(weighted_cosh()), "Weighted cosh cost (Loizou 2005)"),
    "wcosh-chi": Entry(
        _baseline(weighted_cosh(shape=0.88)), "wcosh under a Chi prior (Trawicki and Johnson 2014)"
    ),
    "weighted-beta": Entry(
        _baseline(Bayesian(alpha=FrequencyWeighted(), beta=Cochlear())),
        "Alpha and beta by frequency (Plourde and Champagne 2008)",
    ),
    "masked-beta": Entry(MASKED_BETA, "Alpha, beta and floor by masking (Parchami et al. 2015)"),
    "masked-beta-ggd": Entry(
        replace(MASKED_BETA, gain=replace(_MASKED_GAIN, shape=SnrAdaptive(scale="decibels"))),
        "masked-beta with the prior's shape by SNR (Parchami et al. 2015)",
    ),
}


def find_method(method: str | Method) -> Method:
    """The method of that name; a `Method` is returned as it is."""
    if isinstance(method, Method):
        return method
    if not isinstance(method, str) or method not in CATALOGUE:
        raise unknown_name("method", method, CATALOGUE)
    return CATALOGUE[method].method
