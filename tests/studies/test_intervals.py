import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from unhiss.studies import Check, Claim, Estimate, Verdict, estimate


def test_interval_is_students():
    values = np.random.default_rng(0).normal(size=9)
    found = estimate(values)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_a_recording_counts_once_however_often_it_is_scored():
    values = np.random.default_rng(0).normal(size=(6, 4))
    index = pd.MultiIndex.from_product([range(6), range(4)], names=["clip", "noise"])
    found = estimate(pd.Series(values.ravel(), index), over="clip")
    assert found.margin == pytest.approx(estimate(values.mean(axis=1)).margin)


def test_one_value_settles_nothing():
    assert estimate([2.0]) == Estimate(2.0, math.inf)
    assert Check("", estimate([2.0])).verdict == Verdict.WITHIN_NOISE


@pytest.mark.parametrize(
    ("found", "limits", "verdict"),
    [
        (Estimate(0.3, 0.2), (), "holds"),
        (Estimate(0.1, 0.2), (), "within noise"),
        (Estimate(0.0, 0.0), (), "within noise"),
        (Estimate(math.nan, math.inf), (), "within noise"),
        (Estimate(-0.3, 0.2), (), "does not hold"),
        (Estimate(10, 0.5), (9, 13), "holds"),
        (Estimate(12.8, 0.5), (9, 13), "within noise"),
        (Estimate(14, 0.5), (9, 13), "does not hold"),
    ],
)
def test_a_check_is_settled_by_its_interval(found, limits, verdict):
    assert Check("", found, *limits).verdict == verdict


def test_a_claim_takes_its_worst_check_and_ignores_asides():
    good, unsure, bad = (Check("", Estimate(mean, 1)) for mean in (2, 0, -2))
    assert Claim("", [good, good], asides=[bad]).verdict == Verdict.HOLDS
    assert Claim("", [good, unsure]).verdict == Verdict.WITHIN_NOISE
    assert Claim("", [good, bad, unsure]).verdict == Verdict.DOES_NOT_HOLD
