"""Small versions of the built-in studies, and their verdicts on scores with a known answer."""

import itertools

import numpy as np
import pandas as pd
import pytest
import signals

import unhiss
from unhiss.batch.workers import Workers
from unhiss.studies import Figure, Table, load_study, run_study
from unhiss.studies.parchami2015 import claims as parchami
from unhiss.studies.scores import Scores
from unhiss.studies.study_file import study_from
from unhiss.studies.trawicki2014.claims import claims as trawicki_claims

pytest.importorskip("pesq")


def numbers(report, kind):
    parts = [part for section in report.sections for part in section.parts]
    captions = [part.caption.split() for part in parts if isinstance(part, kind)]
    return {words[1].rstrip(".") for words in captions if words[0] == kind.__name__}


def test_parchami2015(data, tmp_path):
    small = {"speech": "speech", "noises": "noises/white.wav", "snrs": [0, 10], "clips": 2}
    study = study_from({"base": "parchami2015", "seconds": 1.5, **small})
    report = run_study(study, data, tmp_path, workers=Workers(1))

    assert numbers(report, Figure) == {str(n) for n in range(1, 15) if n != 2}
    assert numbers(report, Table) == {"1", "2"}
    assert len(report.claims) == 7
    assert report.claims[6].verdict == "holds"
    verdicts = [check.verdict for check in report.claims[6].asides]
    assert verdicts == ["holds"] + ["does not hold"] * 2  # G falls with c at γ = 5 and 10 dB
    means = pd.read_csv(tmp_path / "results.csv").groupby("method")["segsnr"].mean()
    assert means.is_unique, "some ablation changes nothing"
    assert means.idxmin() == "noisy"


def test_trawicki2014(data, tmp_path):
    for index, noise in itertools.product(range(2), ["white", "car"]):
        clean = unhiss.read(data / f"speech/clip{index}.wav")[0]
        added = unhiss.read(data / f"noises/{noise}.wav")[0].reshape(-1, 2)[:, 0]
        clean = unhiss.audio.resample(clean, signals.RATE, 8000)
        for name, audio in (("clean/", clean), (f"{noise}_5_", unhiss.mix(clean, added, 5))):
            (tmp_path / "clean").mkdir(exist_ok=True)
            unhiss.write(tmp_path / f"{name}{index}.wav", audio, 8000)
    small = {"speech": "clean", "noisy": "{noise}_{snr}_{clip}.wav", "snrs": 5}
    noises = {"noises": ["white", "car"], "table_noises": "car"}
    study = study_from({"base": "trawicki2014", **small, **noises})
    report = run_study(study, tmp_path, tmp_path / "out", workers=Workers(1))

    assert numbers(report, Figure) >= {str(n) for n in range(1, 13)}
    assert numbers(report, Table) >= {str(n) for n in range(1, 7)}
    assert len(report.claims) == 7
    assert report.claims[4].verdict == "holds"
    assert report.claims[1].checks[0].found.mean > 0  # a small shape removes more noise
    rows = pd.read_csv(tmp_path / "out/results.csv")
    assert rows.groupby("noise")["method"].nunique().to_dict() == {"car": 29, "white": 13}


def made_up(study, quality):
    """Scores in which `quality(variant, snr)` is all that tells methods apart."""
    random = np.random.default_rng(0)
    rows = []
    for clip, snr, variant in itertools.product(range(8), study.snrs, study.variants):
        value = clip + quality(variant, snr) + random.normal(0, 1e-3)
        scores = {key: -value if key in ("llr", "snr_loss") else value for key in study.measures}
        rows.append({"method": variant.label, "clip": clip, "noise": "car", "input_snr": snr})
        rows[-1] |= scores
    return Scores(pd.DataFrame(rows))


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "does not hold")])
def test_parchami_verdicts_follow_the_scores(sign, verdict):
    ranks = {"eq. 23 linear": 4, "masked-beta": 3, "floor 16": 2, "floor 14": 1}
    scores = made_up(
        load_study("parchami2015"), lambda one, snr: sign * ranks.get(one.name, 0) * (20 - snr)
    )
    checks = [check for claim in parchami.claims(scores)[:6] for check in claim.checks]
    assert {check.verdict for check in checks} == {verdict}


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "does not hold")])
def test_trawicki_verdicts_follow_the_scores(sign, verdict):
    study = load_study("trawicki2014")

    def quality(variant, snr):
        if variant.method is None:
            return 0
        gain = variant.method.gain
        return sign * (-gain.alpha - 2 * gain.beta + 0.1 * (1 - gain.shape))

    claims = trawicki_claims(made_up(study, quality), study.variants, ["car"])
    assert {check.verdict for n in (1, 5, 6) for check in claims[n].checks} == {verdict}


@pytest.mark.parametrize(
    ("base", "change", "message"),
    [
        ("parchami2015", {"methods": ["masked-beta"]}, "methods lacks"),
        ("parchami2015", {"measures": ["llr"]}, "measures must include"),
        ("trawicki2014", {"methods": {"WE, p = −1": {"base": "we"}}}, "must sweep gain.shape"),
    ],
)
def test_a_change_that_drops_what_a_claim_needs_is_refused(base, change, message):
    with pytest.raises(unhiss.UnhissError, match=message):
        study_from({"base": base, **change})
