"""The paper's claims. Its text gives no values, so they are orderings."""

from collections.abc import Iterable

import numpy as np

from unhiss.dsp.samples import Doubles
from unhiss.studies.intervals import Estimate
from unhiss.studies.parchami2015.illustrations import POSTERIORS_DB, by_beta_db, by_shape_db
from unhiss.studies.scores import Scores, decibels, mean
from unhiss.studies.verdicts import Check, Claim

MEASURES = {"llr": "LLR", "pesq_raw": "PESQ", "segsnr": "Segmental SNR"}

MASKED, MASKED_GGD = "masked-beta", "masked-beta-ggd"
ALPHAS = ("α = 0", "α = 0.22", "α by frequency")
BETAS = ("β = 1.82", "β by eq. 11", "β by eq. 12")
FLOORS = ("floor 16", "floor 14", "fixed floor")
SHAPES = ("c = 1.5", "c = 2.5")
WEIGHTED = ("weighted-beta", "weighted-beta, floor 16")
OTHER_PRIORS = ("we-chi", "wcosh-chi", "log-mmse-ggd")
DEPARTURES = ("eq. 12 as printed", "eq. 17 as printed", "no cap on the gain")
READINGS = OWN_PRIOR, WEIGHTED_OWN_PRIOR, LINEAR, RISING_ALPHA, RISING_WEIGHTED = (
    "ξ from the output",
    "weighted-beta, ξ from the output",
    "eq. 23 linear",
    "α rising",
    "weighted-beta, α and β rising",
)
_SCALES = (
    "masked-beta-ggd reads eq. 23 in decibels. The linear reading does slightly better on training"
    " data, so it is the one that counts."
)
_STATED_POSTERIOR_DB = 0  # the only one in the paper's text


def claims(scores: Scores) -> list[Claim]:
    def leads(
        method: str, others: Iterable[str], keys: Iterable[str] = ("pesq_raw",)
    ) -> list[Check]:
        return [
            Check(
                f"{MEASURES[key]}: lead of {method} over {other}",
                mean(scores.lead(method, other, key)),
            )
            for key in keys
            for other in others
        ]

    def grows_at_low_snr(other: str) -> Check:
        lead = scores.lead(LINEAR, other, "pesq_raw")
        low, high = scores.snrs[0], scores.snrs[-1]
        growth = lead.xs(low, level="input_snr") - lead.xs(high, level="input_snr")
        text = f"PESQ: lead over {other} at {decibels(low)}, less that at {decibels(high)}"
        return Check(text, mean(growth))

    by_shape = {
        posterior: _rises(f"with c, in figure 4 at γ = {decibels(posterior)}", gains)
        for posterior, gains in zip(POSTERIORS_DB, by_shape_db(), strict=True)
    }
    return [
        Claim(
            "α by eq. 10 beats α = 0, α = 0.22 and α by frequency.",
            leads(MASKED, ALPHAS),
            "Plourde and Champagne's α rises from 0.5 to 0.9, and so falls from −1 to −1.8 in this"
            " paper's terms. The paper describes it as rising; “α rising” takes it unconverted.",
            leads(MASKED, [RISING_ALPHA]),
        ),
        Claim(
            "β by eq. 13 beats β = 1.82, eq. 11 and eq. 12.",
            leads(MASKED, BETAS),
            asides=leads("eq. 12 as printed", BETAS),
        ),
        Claim(
            "The floors rank eq. 17, eq. 16, eq. 14, fixed.",
            [
                *leads(MASKED, ["floor 16"]),
                *leads("floor 16", ["floor 14"]),
                *leads("floor 14", ["fixed floor"]),
            ],
            "Floor 17 is that of masked-beta: the reading of the equation that works.",
            leads("eq. 17 as printed", FLOORS),
        ),
        Claim(
            "masked-beta beats weighted-beta, with floor 16 or 17.",
            leads(MASKED, WEIGHTED[:1], MEASURES) + leads("floor 16", WEIGHTED[1:], MEASURES),
            "The paper describes weighted-beta with an α and a β that rise with frequency.",
            leads(MASKED, [RISING_WEIGHTED], MEASURES)
            + leads(OWN_PRIOR, [WEIGHTED_OWN_PRIOR], MEASURES),
        ),
        Claim(
            "c by eq. 22 beats c = 1, 1.5 and 2.5.",
            leads(LINEAR, [MASKED, *SHAPES]),
            f"masked-beta has c = 1. {_SCALES}",
            leads(MASKED_GGD, [MASKED, *SHAPES]),
        ),
        Claim(
            "masked-beta-ggd beats we-chi, wcosh-chi and log-mmse-ggd, most at low SNR.",
            [*leads(LINEAR, OTHER_PRIORS, MEASURES), *map(grows_at_low_snr, OTHER_PRIORS)],
            _SCALES,
            leads(MASKED_GGD, OTHER_PRIORS, MEASURES),
        ),
        Claim(
            "The gain rises with α, with β and with c.",
            [
                _rises("with α, in figure 1", by_beta_db().T),
                _rises("with β, in figure 1", by_beta_db()),
                by_shape.pop(_STATED_POSTERIOR_DB),
            ],
            "These are computed from the formula, so they have no interval. The paper's text gives"
            " figure 4's ξ, but not its α, β or values of γ, so it is judged at the γ of figure 1."
            " That the gain falls with c at a high γ is a finding of ours.",
            list(by_shape.values()),
        ),
    ]


def _rises(where: str, gains_db: Doubles) -> Check:
    return Check(f"Least step of the gain (dB) {where}", Estimate(np.diff(gains_db).min(), 0))
