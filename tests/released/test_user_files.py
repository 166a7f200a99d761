"""What users stored with version 0.1.0 opens whole, and gives the same results."""

import json
import shutil
from dataclasses import astuple
from pathlib import Path

import pandas as pd
import pytest
from cli.recordings import start, tree
from signals import CLIPS

import unhiss
from unhiss.batch.workers import Workers
from unhiss.listening import mean_opinion_scores
from unhiss.snr import SnrClassifier
from unhiss.studies import load_study, run_study

STORED = Path(__file__).parent / "user_files"
RESULTS = json.loads((STORED / "results.json").read_text("utf-8"))


@pytest.mark.parametrize("kind", ["vq", "gmm"])
def test_an_snr_model(kind):
    model = SnrClassifier.load(STORED / f"{kind}.npz")
    found = unhiss.estimate_snr(
        *unhiss.read(CLIPS.parents[1] / "examples/noisy.flac"), method=model
    )
    assert [found.db, found.low, found.high] == pytest.approx(RESULTS[kind], abs=0.05)
    assert model.credits == "CMU PocketSphinx test clips"


@pytest.mark.parametrize("redraw", [False, True])
def test_a_study_file_and_its_journal(tmp_path, redraw):
    if redraw:
        shutil.copy(STORED / "study/journal.txt", tmp_path)
    run_study(load_study(STORED / "study.toml"), CLIPS, tmp_path, workers=Workers(1), redraw=redraw)
    found, expected = (pd.read_csv(place / "results.csv") for place in (tmp_path, STORED / "study"))
    pd.testing.assert_frame_equal(found, expected, atol=0 if redraw else 0.01)


def test_a_listening_key_and_its_ratings():
    results = mean_opinion_scores(STORED / "listening.key.json", [STORED / "ratings"])
    assert [one.system for one in results.opinions] == list(RESULTS["opinions"])
    for one in results.opinions:
        figures = astuple(one.mos) + (astuple(one.change) if one.change else ())
        assert figures == pytest.approx(RESULTS["opinions"][one.system])


def test_a_receipt_guards_its_file_under_any_name(tmp_path):
    folder = shutil.copytree(STORED / "in_place", tmp_path / "moved")
    shutil.copy(folder / "take.flac", folder / "renamed.flac")
    before = tree(folder)
    with start("enhance", folder, "-o", folder, "--overwrite") as process:
        errors = process.communicate(timeout=300)[1].decode()
    assert errors.endswith("1 skipped; ignored 1 earlier output.\n")
    assert process.returncode == 0 and tree(folder) == before
