import json
from pathlib import Path

import numpy as np
import pytest
from cli.recordings import rows_of, save
from signals import RATE, speech, white

from unhiss import score
from unhiss.audio import resample

CLEAN = speech(2)
NOISY = CLEAN + white(len(CLEAN))
QUICK = ("--measures", "snr,si_sdr", "--jobs", "1")


def objects(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_two_files_get_the_library_s_scores(unhiss):
    result = unhiss("score", save("c.wav", CLEAN), save("p.wav", NOISY), "--json")
    (row,) = objects(result)
    expected = score(CLEAN, NOISY, RATE)
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert (result.status, row["path"], row["clean"], row["delay_ms"]) == (0, "p.wav", "c.wav", 0)


def test_the_table_labels_each_measure(unhiss):
    result = unhiss("score", save("c.wav", CLEAN), save("p.wav", 0.9 * CLEAN), *QUICK)
    assert result.out.splitlines()[1].split() == ["snr", "SNR", "higher", "dB", "20.000"]
    assert not result.err


@pytest.mark.parametrize(("rate", "band"), [(8000, "narrowband"), (48_000, "wideband")])
def test_the_band_of_pesq_is_named(unhiss, rate, band):
    clean = save("c.wav", resample(CLEAN, RATE, rate), rate)
    result = unhiss("score", clean, clean, "--measures", "pesq", "--json")
    assert objects(result)[0]["pesq_band"] == band
    assert f"PESQ is {band}" in result.err


@pytest.mark.parametrize("rate", [22_050, 48_000])
def test_another_rate_and_a_delay_are_undone_and_named(unhiss, rate):
    late = resample(np.concatenate([np.zeros(800, np.float32), NOISY]), RATE, rate)
    files = save("c.wav", CLEAN), save("p.wav", late, rate)
    result = unhiss("score", *files, "--json", *QUICK)
    (row,) = objects(result)
    assert row["snr"] == pytest.approx(score(CLEAN, NOISY, RATE, measures="snr")["snr"], abs=0.4)
    assert (row["delay_ms"], row["rate"]) == (50, RATE)
    assert "p.wav: the processed signal is 800 samples (50.0 ms) late" in result.err
    assert f"Resampled from {rate}" in result.err
    assert objects(unhiss("score", *files, "--json", "--no-align", *QUICK))[0]["snr"] < 0


def test_bad_pairs_do_not_stop_the_rest(unhiss):
    for name in ("=a.wav", "sub/b.wav", "short.wav", "silent.wav", "broken.wav", "orphan.wav"):
        save(f"p/{name}", 0.9 * CLEAN)
    for name in ("=a.wav", "sub/b.flac", "broken.wav", "lost.wav"):
        save(f"c/{name}", CLEAN)
    save("c/short.wav", CLEAN[:100])
    save("c/silent.wav", 0 * CLEAN)
    Path("p/broken.wav").write_text("not sound")
    Path("p/notes.txt").touch()
    result = unhiss("score", "c", "p", "--csv", "s.csv", *QUICK)
    rows = {Path(row["path"]).stem: row for row in rows_of("s.csv")}
    causes = {"short": "too short", "silent": "is silent", "broken": "not audio"}
    for name, cause in (causes | {"orphan": "no reference", "lost": "no processed"}).items():
        assert cause in rows[name]["error"] and not rows[name]["snr"]
        assert rows[name]["error"] in result.err
    assert [float(rows[name]["snr"]) for name in ("=a", "b")] == pytest.approx([20, 20], abs=0.01)
    assert result.out.splitlines()[-1].split()[:4] == ["Mean", "of", "2", "20.000"]
    assert result.err.splitlines()[-1].startswith("2 scored, 5 failed (p/broken.wav, ")
    assert result.status == 1


@pytest.mark.parametrize(
    ("files", "arguments", "pairs"),
    [
        ("c/a.wav c/a.flac p/a.wav p/a.flac", "c p", "c/a.flac p/a.flac c/a.wav p/a.wav"),
        ("c/a.wav p/a.wav p/a.clean.wav", "c p", "c/a.wav p/a.clean.wav"),
        ("c/a.wav c/out/a.wav", "c c/out", "c/a.wav c/out/a.wav"),
        ("p/c/a.wav p/a.wav", "p/c p", "p/c/a.wav p/a.wav"),
        ("c/a.wav c/x/a.wav p/x/a.wav", "c p/x/a.wav", "c/x/a.wav p/x/a.wav"),
        ("c.wav p/a.wav b.wav", "c.wav p b.wav", "c.wav p/a.wav c.wav b.wav"),
    ],
)
def test_pairing(unhiss, files, arguments, pairs):
    for name in files.split():
        save(name)
    result = unhiss("score", *arguments.split(), "--json", *QUICK)
    assert [row[key] for row in objects(result) for key in ("clean", "path")] == pairs.split()
    assert result.status == 0


def test_two_processes_give_the_same_rows(unhiss):
    for name in "abc":
        save(f"c/{name}.wav", CLEAN), save(f"p/{name}.wav", np.roll(NOISY, ord(name)))
    one, two = (unhiss("score", "c", "p", "--json", "--measures", "snr", "-j", n) for n in "12")
    assert one == two and one.err.count("late") == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("c.wav gone.wav", "gone.wav: cannot be read"),
        ("gone.wav c.wav", "gone.wav: cannot be read"),
        ("c.wav c.wav --measures psq", "did you mean 'pesq'"),
        ("c.wav c.wav --csv c.wav", "already exists"),
        ("empty empty", "holds no audio"),
        ("c.wav", "name a file"),
    ],
)
def test_mistakes_get_one_line(unhiss, arguments, cause):
    save("c.wav"), Path("empty").mkdir()
    result = unhiss("score", *arguments.split())
    assert result.status and cause in result.err and result.err.count("\n") == 1
    assert not result.out
