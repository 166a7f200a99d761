import tomllib
import tracemalloc

import numpy as np
import pytest
from cli.recordings import save, tree
from signals import RATE, level_db, speech, white

from unhiss import configure, mix, read
from unhiss.enhancement.catalogue import CATALOGUE

CLEAN = speech(2)


def test_mix_resamples_and_loops_the_noise_at_the_snr(unhiss):
    hum = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(24_000) / 48_000)
    files = save("s.wav", CLEAN), save("n.wav", hum, 48_000)
    result = unhiss("mix", *files, "--snr", "-5", "-o", "m.wav")
    mixed, rate = read("m.wav")
    assert (result.status, result.out, result.err, rate) == (0, "m.wav\n", "", RATE)
    assert level_db(CLEAN) - level_db(mixed - CLEAN) == pytest.approx(-5, abs=0.01)
    assert np.abs(np.fft.rfft((mixed - CLEAN)[RATE:])).argmax() == 1000


def test_mix_lowers_what_would_clip_and_says_so(unhiss):
    files = save("s.wav", CLEAN), save("n.wav", white(RATE))
    assert not unhiss("mix", *files, "--snr", "-25", "-o", "m.wav").err
    assert "Lowered by" in unhiss("mix", *files, "--snr", "-25", "-o", "m.flac").err
    floats = read("m.wav")[0]
    np.testing.assert_allclose(read("m.flac")[0], floats / np.abs(floats).max(), atol=1e-6)


@pytest.mark.parametrize("most_held", [0, 2**22])
def test_mix_streams_to_the_same_result_as_on_arrays(unhiss, monkeypatch, most_held):
    monkeypatch.setattr("unhiss.measures.mixing_files._MOST_HELD", most_held)
    files = save("s.wav", np.tile(CLEAN, 150)), save("n.wav", white(3 * RATE + 7))
    assert unhiss("mix", *files, "--snr", "3", "-o", "warm.wav").status == 0
    tracemalloc.start()
    unhiss("mix", *files, "--snr", "3", "-o", "m.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    wanted = mix(read("s.wav")[0], read("n.wav")[0], 3)
    np.testing.assert_allclose(read("m.wav")[0], wanted, atol=1e-6)
    assert peak < wanted.nbytes / 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("s.wav silent.wav --snr 5 -o m.wav", "silent.wav: "),
        ("s.wav s.wav --snr nan -o m.wav", "nan"),
        ("s.wav s.wav --snr 5 -o s.wav", "--overwrite"),
        ("s.wav s.wav -o m.wav", "--snr"),
    ],
)
def test_mix_refuses_in_one_line(unhiss, arguments, cause):
    save("s.wav", CLEAN), save("silent.wav", 0 * CLEAN)
    before, result = tree("."), unhiss("mix", *arguments.split())
    assert result.status and cause in result.err and result.err.count("\n") == 1
    assert tree(".") == before


def test_methods_lists_every_enhancer(unhiss):
    rows = [line.split() for line in unhiss("methods").out.splitlines()]
    assert [row[1] for row in rows if row[0] == "enhance"] == list(CATALOGUE)


@pytest.mark.parametrize("name", CATALOGUE)
def test_the_settings_shown_make_the_same_method(unhiss, name):
    shown = tomllib.loads(unhiss("methods", name).out)
    assert configure("classic", shown) == CATALOGUE[name].method


def test_methods_shows_changes_and_names_mistakes(unhiss):
    shown = unhiss("methods", "classic", "--set", "noise=imcra", "--set", "floor.level_db=-9").out
    assert {'noise.stage = "imcra"', "floor.level_db = -9"} <= set(shown.splitlines())
    wrong = unhiss("methods", "classic", "--set", "floor.level=-9")
    assert wrong.status == 1 and "did you mean 'floor.level_db'" in wrong.err


def test_no_arguments_show_the_commands(unhiss):
    result = unhiss()
    assert result.status == 0 and {"enhance", "score", "mix", "methods"} <= set(result.out.split())
