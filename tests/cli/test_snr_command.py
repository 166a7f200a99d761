import csv
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import signals
from signals import RATE

from unhiss import estimate_snr, mix, write


def record(path, snr_db, seconds=3):
    Path(path).parent.mkdir(exist_ok=True)
    audio = mix(signals.speech(seconds), signals.white(seconds * RATE), snr_db)
    write(path, audio, RATE)
    return audio


def test_one_file_as_a_table_json_and_a_pipe(unhiss, monkeypatch):
    expected = estimate_snr(record("talk.wav", 10), RATE)
    table = unhiss("snr", "talk.wav")
    assert (table.status, table.err) == (0, "")
    assert table.out.splitlines()[1].split()[:2] == ["talk.wav", f"{round(expected.db, 2):.1f}"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("talk.wav").read_bytes())))
    rows = map(json.loads, unhiss("snr", "-", "talk.wav", "--json").out.splitlines())
    for path, row in zip(["-", "talk.wav"], rows, strict=True):
        assert row.pop("path") == path and {"db", "low", "high"} < row.keys()
        assert row == pytest.approx({key: getattr(expected, key) for key in row}, abs=0.006)


@pytest.mark.parametrize("method, jobs", [("auto", "1"), ("gmm", "2")])
def test_a_folder_gives_each_failure_its_row(unhiss, method, jobs):
    record("calls/=loud.flac", 3)
    record("calls/quiet.wav", 18)
    write("calls/silent.wav", np.zeros(RATE), RATE)
    Path("calls/notes.txt").write_text("notes")
    result = unhiss("snr", "calls", "--csv", "snr.csv", "--method", method, "--jobs", jobs)
    assert result.status == 1 and "calls/silent.wav: the audio is silent" in result.err
    loud, quiet, silent = csv.DictReader(Path("snr.csv").read_text().splitlines())
    assert [float(loud["db"]), float(quiet["db"])] == pytest.approx([3, 18], abs=3)
    assert silent["db"] == "" and "silent" in silent["error"]
    assert "already exists" in unhiss("snr", "calls", "--csv", "snr.csv").err


def test_a_plot(unhiss):
    record("talk.wav", 10)
    assert unhiss("snr", "talk.wav", "--plot", "talk.svg").status == 0
    assert "Whole recording" in Path("talk.svg").read_text()


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("snr talk.wav --method gm", "did you mean 'gmm'"),
        ("snr talk.wav --model talk.wav", "not an unhiss SNR classifier"),
        ("snr talk.wav --model a.npz --method vq", "not both"),
        ("snr talk.wav --plot old.png", "already exists"),
        ("snr talk.wav --plot talk.wav --overwrite", "must end in"),
        ("snr talk.wav --plot new.png --method vq", "only the method auto"),
        ("snr . --plot new.png", "single file"),
        ("snr missing.wav", "missing.wav: cannot be read"),
        ("snr empty", "holds no audio"),
        ("train-snr talk.wav -o old.png", "already exists"),
        ("train-snr talk.wav -o new.npz", "too little"),
        ("train-snr talk.wav -o new.npz --noise empty", "holds no audio"),
        ("train-snr talk.wav -o new.npz --size 0", "size must be"),
    ],
)
def test_mistakes_get_one_line(unhiss, arguments, cause):
    record("talk.wav", 10, seconds=1)
    Path("old.png").touch()
    Path("empty").mkdir()
    result = unhiss(*arguments.split())
    assert result.status and cause in result.err and len(result.err.splitlines()) == 1


def test_training_and_using_a_model(unhiss):
    write("speech.flac", signals.speech(21), RATE)
    write("hiss.wav", signals.white(44_100 * 2), 44_100)
    record("talk.wav", 6, seconds=7)
    options = "--noise hiss.wav --kind vq --size 8 --highest 15 -o own.npz"
    assert unhiss("train-snr", "speech.flac", *options.split()).out == "own.npz\n"
    row = json.loads(unhiss("snr", "talk.wav", "--model", "own.npz", "--json").out)
    assert row["db"] == pytest.approx(6, abs=2)
