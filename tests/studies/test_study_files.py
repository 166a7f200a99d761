import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import unhiss
from unhiss.batch.fingerprint import Fingerprints
from unhiss.batch.workers import Workers
from unhiss.studies import load_study, run_study
from unhiss.studies.data import locate

STUDY = """\
format = 1
speech = "speech"
noises = ["noises"]
snrs = [0, 10]
measures = ["si_sdr", "llr"]

[methods.log-mmse]

[methods."<i>$shallow$"]
base = "log-mmse"
floor.level_db = [-6, -3]
"""


def load(folder, text=STUDY):
    (folder / "study.toml").write_bytes(text.encode())
    return load_study(folder / "study.toml")


@pytest.fixture(scope="module")
def finished(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    run_study(load(folder), data, folder / "out", workers=Workers(1))
    return folder


def test_every_combination_is_scored_as_by_hand(finished, data):
    rows = pd.read_csv(finished / "out/results.csv")
    rows = rows.set_index(["method", "clip", "noise", "input_snr"])
    assert len(rows) == rows.index.nunique() == 4 * 3 * 2 * 2
    mixture = load(finished).mixtures(data)[-1]
    clean, noisy, rate = mixture.load()
    assert unhiss.score(clean, noisy, rate, measures="snr")["snr"] == pytest.approx(10, abs=1e-3)
    method = unhiss.configure("log-mmse", {"floor.level_db": -6})
    expected = unhiss.score(clean, unhiss.enhance(noisy, rate, method=method), rate, measures="llr")
    row = rows.loc["<i>$shallow$, floor.level_db = -6", "clip2", "white", 10]
    assert row["llr"] == pytest.approx(expected["llr"])


def test_the_page_shows_paired_differences_and_names_as_text(finished):
    rows = pd.read_csv(finished / "out/results.csv").groupby(["method", "clip"])["si_sdr"].mean()
    gains = rows["log-mmse"] - rows["noisy"]
    page = (finished / "out/index.html").read_text()
    assert f"{gains.mean():.2f} <small>± {4.302653 * gains.sem():.2f}</small>" in page
    assert "<i>" not in page
    assert page.count("<svg") > len(list((finished / "out/figures").glob("*.png"))) == 5


def test_the_command_on_two_processes_gives_the_same_rows(finished, data, tmp_path):
    arguments = [finished / "study.toml", "--data", data, "-o", tmp_path, "--jobs", "2"]
    command = [sys.executable, "-m", "unhiss", "study", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str(tmp_path / "index.html")
    assert "48 of 48 jobs done" in done.stderr
    assert (tmp_path / "results.csv").read_bytes() == (finished / "out/results.csv").read_bytes()


def test_the_seed_chooses_the_noise(data, tmp_path):
    study = load(tmp_path)
    first, again, other = (replace(study, seed=n).mixtures(data)[0].load()[1] for n in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_recordings_that_are_mixed_already(data, tmp_path):
    shutil.copytree(data / "speech", tmp_path / "clean")
    (tmp_path / "noisy").mkdir()
    for mixture in load(tmp_path).mixtures(data)[3::4]:
        unhiss.write(tmp_path / "noisy" / f"{mixture.clip}.flac", *mixture.load()[1:])
    text = 'speech = "clean"\nnoisy = "noisy"\nclips = 2\nmeasures = "snr"\nmethods = ["mmse"]'
    run_study(load(tmp_path, text), tmp_path, tmp_path / "out", workers=Workers(1))
    rows = pd.read_csv(tmp_path / "out/results.csv")
    assert list(rows.query("method == 'noisy'")["snr"]) == pytest.approx([10, 10], abs=0.01)
    assert rows.query("method == 'mmse'")["snr"].min() > 11
    (tmp_path / "noisy/clip1.flac").unlink()
    with pytest.raises(unhiss.UnhissError, match=r"noisy: .* no recording named clip1"):
        load(tmp_path, text).jobs(tmp_path)


def test_editing_a_stage_of_your_own_changes_its_jobs(data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = "from unhiss.stages import Floor\nclass Mine(Floor):\n    def step(self, frame): {}\n"
    keys = []
    for body in ("pass", "frame.gain[:] = 1"):
        (tmp_path / "own_floor.py").write_text(source.format(body))
        jobs = load(tmp_path, STUDY.replace("mmse]", 'mmse]\nfloor = "own_floor:Mine"')).jobs
        keys.append([Fingerprints().of(job) for job in jobs(data)[:2]])
    assert keys[0][0] == keys[1][0]
    assert keys[0][1] != keys[1][1]


def test_the_data_folder_may_lie_part_of_the_way_down(tmp_path):
    (tmp_path / "eval/talkers").mkdir(parents=True)
    for folder in (tmp_path, tmp_path / "eval", tmp_path / "eval/talkers"):
        assert locate(folder, "eval/talkers", "speech") == tmp_path / "eval/talkers"


def test_the_study_files_in_the_docs_load(tmp_path):
    pytest.importorskip("pesq")
    docs = Path(__file__).parents[2] / "docs"
    pages = "".join((docs / name).read_text("utf-8") for name in ("studies.md", "papers.md"))
    files = re.findall(r"```toml\n(.*?)```", pages, re.DOTALL)
    files += [file.read_text("utf-8") for file in sorted(docs.glob("*.toml"))]
    assert [len(load(tmp_path, text).variants) for text in files] == [6, 4, 27, 15, 22, 17]


def test_a_file_saved_on_windows_is_the_same_study(tmp_path):
    assert load(tmp_path, "\ufeff" + STUDY.replace("\n", "\r\n")) == load(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "format version 2; upgrade"),
        ("format = 1", "seed = -1", "seed must be a whole number"),
        ("format = 1", 'baseline = "log_mmse"', "unknown baseline 'log_mmse'; did you mean"),
        ("format = 1", 'base = "parchami"', "unknown base 'parchami'"),
        ("format = 1", 'noisy = "speech"', "noises has no effect"),
        ("format = 1", "common.floor.level = 1", "common: unknown setting 'floor.level'"),
        ("snrs", "snr", "unknown key 'snr'; did you mean 'snrs'"),
        ("[0, 10]", '[0, "10 dB"]', "snrs must be a number from -100 to 100, not '10 dB'"),
        ("[0, 10]", "[0, 0.0]", "snrs lists a value twice"),
        ("[0, 10]", "[]", "snrs is missing or empty"),
        ("[0, 10]", "[0, 10", r"is not valid TOML: .*line \d"),
        ('speech = "speech"', "", "speech is missing"),
        ('"speech"', '"speach"', "speech: .*speach does not exist"),
        ('["noises"]', '["noises", "hum.wav"]', r"noises: .*hum\.wav does not exist"),
        ('"llr"', '"lrr"', "measures: unknown measure 'lrr'; did you mean 'llr'"),
        ("methods.log-mmse", "methods.logmmse", r"methods\.logmmse: unknown method"),
        ("methods.log-mmse", "methods.noisy", r"methods\.noisy: that is the name"),
        ("[-6, -3]", "[-6, 3]", r"shallow\$: floor\.level_db must be a number from -120 to 0"),
        ("[-6, -3]", "[]", r"shallow\$\.floor\.level_db: a sweep is a list"),
    ],
)
def test_a_mistake_names_its_key(data, tmp_path, old, new, message):
    with pytest.raises(unhiss.UnhissError, match=message) as caught:
        load(tmp_path, STUDY.replace(old, new)).jobs(data)
    assert "\n" not in str(caught.value)


def test_a_damaged_file_gives_a_study_or_one_line(data, tmp_path):
    random, refused = np.random.default_rng(0), 0
    for _ in range(200):
        damaged = bytearray(STUDY.encode())
        damaged[random.integers(len(damaged))] = random.integers(140)
        (tmp_path / "study.toml").write_bytes(damaged)
        try:
            assert load_study(tmp_path / "study.toml").jobs(data)
        except unhiss.UnhissError:
            refused += 1
    assert refused > 100
