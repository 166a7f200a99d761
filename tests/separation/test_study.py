"""A small version of the study `multistage2021`, and its verdicts on gains with a known answer."""

import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from signals import RATE, speech

from unhiss import UnhissError, write
from unhiss.batch.workers import Workers
from unhiss.studies import run_study
from unhiss.studies.multistage2021.claims import PRINTED, claims
from unhiss.studies.multistage2021.gains import Gains
from unhiss.studies.multistage2021.rooms import Room, noise_for
from unhiss.studies.multistage2021.setups import AS_IN_TABLES, PART
from unhiss.studies.study_file import study_from

SMALL = {"base": "multistage2021", "speech": "speech", "mixtures": 2, "seconds": 1.0}


def test_a_small_study(tmp_path):
    (tmp_path / "speech").mkdir()
    study = study_from({**SMALL, "snrs": [0, 10], "rt60s_ms": [40, 120]})
    write(tmp_path / "speech/austen-1.wav", speech(2)[RATE // 2 :], RATE)
    with pytest.raises(UnhissError, match="has one talker"):
        study.jobs(tmp_path)
    write(tmp_path / "speech/cards-1.wav", speech(2, talker="cards"), RATE)

    report = run_study(study, tmp_path, tmp_path / "out", workers=Workers(1))
    assert [claim.verdict == "not tested" for claim in report.claims] == [False] * 5 + [True]
    figures = {path.stem for path in (tmp_path / "out/figures").iterdir()}
    assert figures == {f"figure-{number}" for number in range(3, 11)}
    folders = list((tmp_path / "out/listening").iterdir())
    assert len(folders) == 9
    (clips,) = {frozenset(p.relative_to(one) for p in one.glob("*/*")) for one in folders}
    assert {clip.parent.name for clip in clips} == {"snr0dB", "snr10dB", "rt40ms", "rt120ms"}
    assert len({(folders[0] / clip).read_bytes() for clip in clips}) > len(clips) / 2
    means = pd.read_csv(tmp_path / "out/results.csv").groupby("system")["first"].mean()
    assert means.is_unique, "some set-up changes nothing"
    assert means[AS_IN_TABLES] > means["No Wiener stage"]


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "does not hold")])
def test_verdicts_follow_the_gains(sign, verdict):
    behind = {"hybrid": 0, "ggd": 0.2, "laplace": 1, "student-t": 2}
    conditions = [("snr", 0, 100), ("snr", 10, 100), ("rt60_ms", 4, 40), ("rt60_ms", 4, 200)]
    rows = []
    for mixture, model in itertools.product(range(3), (1, 2)):
        printed = sign * np.array(PRINTED[model])
        rows.append([mixture, model, AS_IN_TABLES, "white", PART, 4, 100, *printed])
        for system, noise, (part, snr, ms) in itertools.product(
            behind, ("white", "pink"), conditions
        ):
            gain = mixture - sign * (model + behind[system] + snr + ms / 50)
            rows.append([mixture, model, system, noise, part, snr, ms, gain, gain])
    columns = ["mixture", "model", "system", "noise", "part", "snr", "rt60_ms", "first", "second"]
    found = claims(Gains(pd.DataFrame(rows, columns=columns)))
    assert {check.verdict for claim in found for check in claim.checks} == {verdict}


@pytest.mark.parametrize("rt60", [0.08, 0.2])
def test_rooms_reverberate_about_as_long_as_asked(rt60):
    room = Room.drawn(np.random.default_rng(0), rt60, 0.2)
    assert 0.8 * rt60 < room.measured_rt60(8000) < 1.6 * rt60


@pytest.mark.parametrize(("colour", "fall"), [("white", 1), ("pink", 10)])
def test_noise_has_its_level_and_colour(colour, fall):
    mixture = np.c_[speech(8), speech(8)]
    noise = noise_for(mixture, 6, colour, np.random.default_rng(0))
    power = scipy.signal.welch(noise[:, 0], nperseg=256)[1]
    assert mixture.var() / noise.var() == pytest.approx(10**0.6, rel=0.01)
    assert power[10] / power[100] == pytest.approx(fall, rel=0.2)
