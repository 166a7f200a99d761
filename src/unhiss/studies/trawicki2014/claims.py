"""The paper's claims."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from unhiss.studies.intervals import Estimate
from unhiss.studies.scores import Scores, decibels, mean
from unhiss.studies.trawicki2014.sweeps import (
    ESTIMATORS,
    INSTANT_DB,
    MEASURES,
    RAYLEIGH,
    Sweep,
)
from unhiss.studies.variants import Variant
from unhiss.studies.verdicts import Check, Claim

_SEGMENTAL_SNR_GAINS = {0: (9, 13), 5: (6, 9), 10: (4, 5)}
_THREE_MEASURES = ("segsnr_unclamped", "pesq_raw", "snr_loss")


def claims(scores: Scores, variants: Sequence[Variant], table_noises: Sequence[str]) -> list[Claim]:
    sweeps = [Sweep(variants, estimator) for estimator in ESTIMATORS]
    weights = [[Sweep(variants, one, weight) for weight in one.weights] for one in ESTIMATORS]
    return [
        Claim(
            "Segmental SNR improves by 9–13, 6–9 and 4–5 dB at 0, 5 and 10 dB, most at the"
            " smallest shape.",
            [check for one in sweeps for check in _segmental(scores, one, "segsnr_unclamped")],
            "The paper does not say whether it clamps each frame's SNR. Its figures need a measure"
            " that does not, so that one counts here. Each value is the mean over the noises.",
            [check for one in sweeps for check in _segmental(scores, one, "segsnr")],
        ),
        Claim(
            "Chi beats Rayleigh by up to 3 dB segmental SNR.",
            [check for one in sweeps for check in _over_rayleigh(scores, one, "segsnr_unclamped")],
            asides=[check for one in sweeps for check in _over_rayleigh(scores, one, "segsnr")],
        ),
        Claim(
            "PESQ improves by 0.2–0.55, more with Chi than with Rayleigh, and most at a = 0.7–0.8"
            " (WE) and 0.85–0.9 (WCOSH).",
            [check for one in sweeps for check in _pesq(scores, one)],
            "A range of a is the mean of the shapes that lie in it.",
        ),
        Claim(
            "SNR loss improves by about 0.1, and a little more with Chi than with Rayleigh.",
            [check for one in sweeps for check in _snr_loss(scores, one)],
            "“About 0.1” is read as 0.05 to 0.15. Chi is given its best shape, as in the paper.",
        ),
        Claim(
            "The gain falls as the shape shrinks, where the instantaneous SNR is low.",
            [_gain_falls(one, is_low=True) for one in itertools.chain(*weights)],
            "These are computed from the formula, so they have no interval. At a high"
            " instantaneous SNR the gain nears ξ/(a + ξ), which rises as a shrinks.",
            [_gain_falls(one, is_low=False) for one in sweeps],
        ),
        Claim(
            "we-chi is slightly ahead of wcosh-chi on all three measures.",
            [_ahead(scores, key, sweeps, at_best=True) for key in _THREE_MEASURES],
            "Each has its recommended weight. The paper compares the largest improvements.",
            [_ahead(scores, key, sweeps, at_best=False) for key in _THREE_MEASURES],
        ),
        Claim(
            "A more negative weight p improves all three measures.",
            [
                _by_weight(scores, key, table_noises, *pair)
                for key in _THREE_MEASURES
                for estimator in weights
                for pair in itertools.pairwise(estimator)
            ],
            f"In {', '.join(table_noises)} noise, each weight at its best shape for the measure.",
        ),
    ]


def _lead(scores: Scores, sweep: Sweep, key: str, shapes: Sequence[float], other: float) -> Check:
    lead = sweep.improvement(scores, key, *shapes) - sweep.improvement(scores, key, other)
    return Check(f"{_at(sweep, key, shapes)}: lead over a = {other:g}", mean(lead))


def _at(sweep: Sweep, key: str, shapes: Sequence[float]) -> str:
    ends = dict.fromkeys(f"{shape:g}" for shape in (shapes[0], shapes[-1]))
    return f"{MEASURES[key]} of {sweep.name}, a = {'–'.join(ends)}"


def _segmental(scores: Scores, sweep: Sweep, key: str) -> Iterator[Check]:
    smallest, *others = sweep.shapes
    for snr, (low, high) in _SEGMENTAL_SNR_GAINS.items():
        if snr in scores.snrs:
            found = mean(sweep.improvement(scores, key, smallest), snr=snr)
            text = f"{_at(sweep, key, [smallest])}: improvement at {decibels(snr)}"
            yield Check(text, found, low, high, digits=2)
    yield _lead(scores, sweep, key, [smallest], sweep.best(scores, key, others))


def _over_rayleigh(scores: Scores, sweep: Sweep, key: str) -> Iterator[Check]:
    smallest = sweep.shapes[0]
    lead = sweep.improvement(scores, key, smallest) - sweep.improvement(scores, key, RAYLEIGH)
    for snr in scores.snrs:
        text = f"{_at(sweep, key, [smallest])}: lead over Rayleigh at {decibels(snr)}"
        yield Check(text, mean(lead, snr=snr), 0, 3, digits=2)


def _pesq(scores: Scores, sweep: Sweep) -> Iterator[Check]:
    key, favoured = "pesq_raw", sweep.favoured
    found = mean(sweep.improvement(scores, key, *favoured))
    yield Check(f"{_at(sweep, key, favoured)}: improvement", found, 0.2, 0.55)
    yield _lead(scores, sweep, key, favoured, RAYLEIGH)
    if others := [shape for shape in sweep.shapes[:-1] if shape not in favoured]:
        yield _lead(scores, sweep, key, favoured, sweep.best(scores, key, others))


def _snr_loss(scores: Scores, sweep: Sweep) -> Iterator[Check]:
    key = "snr_loss"
    best = sweep.best(scores, key, sweep.shapes[:-1])
    found = mean(sweep.improvement(scores, key, best))
    yield Check(f"{_at(sweep, key, [best])}: improvement", found, 0.05, 0.15)
    yield _lead(scores, sweep, key, [best], RAYLEIGH)


def _gain_falls(sweep: Sweep, is_low: bool) -> Check:
    falls = np.diff(sweep.gains_db(), axis=1)[..., np.equal(INSTANT_DB <= 0, is_low)]
    where = "up to" if is_low else "above"
    text = f"{sweep.name}: least fall (dB) from one shape to the next, γ − 1 {where} 0 dB"
    return Check(text, Estimate(falls.min(), 0))


def _ahead(scores: Scores, key: str, sweeps: Sequence[Sweep], at_best: bool) -> Check:
    we, wcosh = (
        one.improvement(scores, key, *([one.best(scores, key)] if at_best else one.favoured))
        for one in sweeps
    )
    where = "its best shape" if at_best else "the paper's shapes for PESQ"
    return Check(f"{MEASURES[key]}: lead of WE over WCOSH, each at {where}", mean(we - wcosh))


def _by_weight(scores: Scores, key: str, noises: Sequence[str], *sweeps: Sweep) -> Check:
    more, less = (one.improvement(scores, key, one.best(scores, key, (), noises)) for one in sweeps)
    text = f"{MEASURES[key]}: lead of {sweeps[0].name} over {sweeps[1].name}"
    return Check(text, mean(more - less, noises))
