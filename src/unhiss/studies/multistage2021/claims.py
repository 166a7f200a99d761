"""The paper's claims, as checks on ΔSDR in decibels."""

import itertools
import math

import numpy as np
from pandas import Series

from unhiss.studies.intervals import Estimate, estimate
from unhiss.studies.multistage2021.gains import RT60, SNR, TALKERS, Gains, Sweep, mean
from unhiss.studies.multistage2021.setups import AS_IN_TABLES, PRINTED_EQ_8
from unhiss.studies.multistage2021.trials import MODELS
from unhiss.studies.verdicts import Check, Claim

PRINTED = {1: (9.31, 5.12), 2: (3.61, 2.85)}
_MARGINS = {"ggd": (0.1, 0.4), "laplace": (0.2, 1.7), "student-t": (0.7, 3.8)}


def claims(gains: Gains) -> list[Claim]:
    return [
        _printed_gains(gains),
        Claim(
            "Separating first (model 1) beats denoising first (model 2).",
            [
                Check(f"hybrid in {noise} noise, model 1 less model 2", mean(lead), digits=2)
                for noise in ("white", "pink")
                for lead in [gains.of("hybrid", 1, noise) - gains.of("hybrid", 2, noise)]
            ],
            asides=[
                Check(f"{setup}, at 4 dB and 100 ms: model 1 less model 2", mean(lead), digits=2)
                for setup in (AS_IN_TABLES, PRINTED_EQ_8)
                for lead in [gains.of(setup, 1) - gains.of(setup, 2)]
            ],
        ),
        Claim(
            "hybrid is the best prior, by 0.1–0.4 dB over ggd, 0.2–1.7 dB over laplace and"
            " 0.7–3.8 dB over student-t.",
            _leads(gains, "white", _MARGINS),
            "Means over both talkers and all the conditions of tables 1 to 4.",
            _leads(gains, "white", dict.fromkeys(_MARGINS, (0, math.inf))),
        ),
        Claim(
            "hybrid is the best prior in pink noise too.",
            _leads(gains, "pink", dict.fromkeys(_MARGINS, (0, math.inf))),
        ),
        Claim(
            "The gain falls as RT60 or the SNR rises.",
            [
                Check(
                    f"hybrid in model {model}: change over the range of {sweep.name}",
                    _change(gains.of("hybrid", model), sweep),
                    -math.inf,
                    0,
                    digits=2,
                )
                for model, sweep in itertools.product(MODELS, (RT60, SNR))
            ],
            "From a straight line through each mixture's gains in white noise.",
        ),
        Claim(
            "Listeners rate hybrid highest.",
            [],
            "This needs people. The folder listening/ holds clips for unhiss listen.",
        ),
    ]


def _printed_gains(gains: Gains) -> Claim:
    def check(text: str, found: Series, printed: float) -> Check:
        return Check(text, mean(found), printed - 1, printed + 1, digits=2)

    checks, asides = [], []
    for model, printed in PRINTED.items():
        for talker, value in zip(TALKERS, printed, strict=True):
            found = gains.of(AS_IN_TABLES, model, talker=talker)
            checks.append(check(f"Model {model}, {talker} talker", found, value))
        both = gains.of(AS_IN_TABLES, model)
        asides.append(check(f"Model {model}, mean of both", both, sum(printed) / 2))
    return Claim(
        "At 4 dB and 100 ms, hybrid gains 9.31 and 5.12 dB in model 1, and 3.61 and 2.85 dB in"
        " model 2.",
        checks,
        "Each is allowed 1 dB either way. The talkers here are placed alike, so they gain alike;"
        " the paper does not say why its first talker gains more.",
        asides,
    )


def _leads(gains: Gains, noise: str, margins: dict[str, tuple[float, float]]) -> list[Check]:
    return [
        Check(
            f"Model {model}: hybrid less {rival}",
            mean(gains.of("hybrid", model, noise) - gains.of(rival, model, noise)),
            *margins[rival],
            digits=2,
        )
        for model, rival in itertools.product(MODELS, margins)
    ]


def _change(gains: Series, sweep: Sweep) -> Estimate:
    table = gains.xs(sweep.key, level="part").groupby(level=[sweep.key, "mixture"]).mean().unstack()
    values = table.index.to_numpy(float)
    return estimate(np.polyfit(values, table.to_numpy(), 1)[0] * np.ptp(values))
