import numpy as np
import pandas as pd
import pytest
import signals
from signals import RATE

import unhiss
from unhiss.batch.workers import Workers
from unhiss.studies import Verdict, load_study, run_study

SMALL = """
base = "blind-snr"
speech = "talkers"
talkers = 2
codewords = 8
gaussians = 4
snrs = [0, 9]
sparseness = 2
recorded = ["street"]
"""


def test_the_study_reports_what_its_rows_show(tmp_path):
    for folder in ("talkers", "street/clean", "street/noisy"):
        (tmp_path / folder).mkdir(parents=True)
    for talker in ("austen", "cards"):
        speech = signals.speech(21, talker=talker)
        unhiss.write(tmp_path / f"talkers/{talker}.wav", speech, RATE)
        clean = speech[: 3 * RATE]
        noisy = unhiss.mix(clean, np.convolve(signals.white(RATE), np.ones(8)), 7)
        unhiss.write(tmp_path / f"street/clean/{talker}.wav", clean, RATE)
        unhiss.write(tmp_path / f"street/noisy/{talker}_7.wav", noisy, RATE)
    (tmp_path / "small.toml").write_text(SMALL)
    study = load_study(tmp_path / "small.toml")
    report = run_study(study, tmp_path, tmp_path / "out", workers=Workers(1))

    rows = pd.read_csv(tmp_path / "out/results.csv")
    soft = rows[(rows["set"] == "white noise") & (rows["method"] == "gmm soft")]
    oaae = (soft["db"] - soft["truth"]).abs().mean()
    assert len(soft) == 2 * 3 * 2 and oaae < 2
    assert report.claims[2].checks[0].found.mean == pytest.approx(oaae, abs=1e-3)
    assert len(report.claims) == 7 and {claim.verdict for claim in report.claims} <= set(Verdict)
    extras = rows.pivot_table("db", ["clip", "truth"], "method").dropna()
    features = extras[["gmm soft", "gmm soft, lsf", "gmm soft, reflection"]]
    assert features.mean(axis=1).tolist() == pytest.approx(extras["gmm soft, combined"].tolist())
    street = rows[rows["set"] == "street"]
    assert street["truth"].tolist() == pytest.approx([7] * 8, abs=0.05)
    assert "Recorded noise" in (tmp_path / "out/index.html").read_text()

    (tmp_path / "street/clean/cards.wav").unlink()
    with pytest.raises(unhiss.UnhissError, match="no clean file"):
        study.jobs(tmp_path)
    with pytest.raises(unhiss.UnhissError, match="does not exist"):
        load_study("blind-snr").jobs(tmp_path)
