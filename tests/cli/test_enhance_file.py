"""One file, as the command handles it. tests/audio covers the formats themselves."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from audio.media import facts, make, packets_of, pictures, sphere_bytes, tags_of, wav_bytes
from cli.recordings import ENVIRONMENT, noisy, save, tree
from production.ebur128 import lufs
from signals import RATE, level_db, si_sdr, speech, white

from unhiss import __version__, enhance, read

NOISY = noisy(2)
FLOATS = (NOISY / 32768).astype(np.float32)


def is_cleaner(path):
    return si_sdr(speech(2), read(path)[0]) > si_sdr(speech(2), FLOATS) + 2


@pytest.mark.parametrize(
    ("name", "options", "output"),
    [
        ("talk.flac", [], "talk.clean.flac"),
        ("sub/A.B.WAV", [], "sub/A.B.clean.WAV"),
        ("http:é 100%話.wav", [], "http:é 100%話.clean.wav"),
        ("talk", [], "talk.clean"),
        ("talk.wav", ["-o", "new/"], "new/talk.wav"),
        ("sub/talk.wav", ["-o", "."], "talk.wav"),
        ("talk.wav", ["-o", "other.aiff"], "other.aiff"),
    ],
)
def test_the_output_is_the_library_s_and_its_name_is_printed(unhiss, name, options, output):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(wav_bytes(NOISY.tobytes(), size=0))
    result = unhiss("enhance", name, *options)
    assert (result.status, result.out, result.err) == (0, f"{output}\n", "")
    assert set(tree(".")) == {name, output} and not list(Path().rglob(".*"))
    np.testing.assert_allclose(32768 * read(output)[0], enhance(NOISY, RATE), atol=1)


def test_a_video_is_cleaned_and_keeps_the_rest(unhiss):
    source = make(
        Path("a.mkv"), "flac", FLOATS[:, None], RATE, extras=pictures, tags={"title": "T"}
    )
    unhiss("enhance", source)
    assert is_cleaner("a.clean.mkv") and facts("a.clean.mkv") == facts(source)
    assert packets_of("a.clean.mkv", video=0) == packets_of(source, video=0)
    assert tags_of("a.clean.mkv")["title"] == "T"


def test_it_says_what_it_had_to_change(unhiss):
    Path("a.sph").write_bytes(sphere_bytes(NOISY.tobytes()))
    result = unhiss("enhance", "a.sph")
    assert result.out == "a.clean.wav\n" and "cannot be written" in result.err
    assert is_cleaner("a.clean.wav")
    result = unhiss("enhance", save("b.wav", noisy(1, 44_100), 44_100), "-o", "b.opus")
    assert "Resampled from 44100 to 48000 Hz" in result.err


def test_peaks_that_rise_past_full_scale_are_limited(unhiss):
    clipped = np.clip(30 * FLOATS, -1, 1)
    result = unhiss("enhance", save("a.flac", clipped))
    expected = enhance(clipped, RATE)
    assert np.abs(expected).max() > 1
    assert "limited" in result.err and 0.98 < np.abs(read("a.clean.flac")[0]).max() < 1


@pytest.mark.parametrize("noise", ["0-1", "0:00-0:01", "noise.wav"])
def test_a_stretch_of_noise(unhiss, noise):
    hiss = white(RATE, seed=1)
    save("noise.wav", hiss), save("a.wav", np.concatenate([hiss, FLOATS]))
    unhiss("enhance", "a.wav", "--noise", noise)
    expected = enhance(np.concatenate([hiss, FLOATS]), RATE, noise=hiss)
    assert level_db(read("a.clean.wav")[0] - expected) < -90


def test_overwrite_may_replace_the_input(unhiss):
    assert unhiss("enhance", save("a.wav", NOISY), "-o", "a.wav", "--overwrite").status == 0
    assert is_cleaner("a.wav") and list(tree(".")) == ["a.wav"]


@pytest.mark.parametrize(
    ("arguments", "name", "cause"),
    [
        ("empty.wav", "empty.wav", "is empty"),
        ("text.mp3", "text.mp3", "not audio"),
        ("cut.wav", "cut.wav", "cut short"),
        ("wide.wav", "wide.wav", "64"),
        ("fast.wav", "fast.wav", "384"),
        ("gone.wav", "gone.wav", "no such file"),
        ("a.wav -o a.wav", "a.wav", "is the input"),
        ("a.wav -o cut.wav", "cut.wav", "--overwrite"),
        ("a.wav -o gone/b.wav", "gone/b.wav", "cannot be written"),
        ("a.wav -o b.txt", "b.txt", "use .wav"),
        ("a.wav --method clasic", "clasic", "did you mean 'classic'"),
        ("a.wav --noise soon", "soon", "--noise takes"),
        ("a.wav --model text.mp3", "text.mp3", "damaged"),
        ("a.wav --jobs 0", "jobs", "1 or more"),
        ("a.wav -o deep/b.wav", "deep/b.wav", "folder does not exist"),
        ("a.wav --loud", "--loud", "see --help"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(unhiss, arguments, name, cause):
    data = NOISY.tobytes()
    files = {"a.wav": wav_bytes(data), "empty.wav": b"", "text.mp3": b"some words\n" * 50}
    files |= {"cut.wav": wav_bytes(data)[:9000], "wide.wav": wav_bytes(data, channels=100)}
    files |= {"fast.wav": wav_bytes(data, rate=768_000)}
    for path, content in files.items():
        Path(path).write_bytes(content)
    result = unhiss("enhance", *arguments.split())
    assert result.status and not result.out and result.err.count("\n") == 1
    assert name in result.err and cause in result.err
    assert tree(".") == files


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_cannot_command_the_terminal(unhiss):
    name = os.fsdecode(b"\x1b[2J\n\xff.wav")
    Path(name).write_bytes(wav_bytes(NOISY.tobytes()))
    assert unhiss("enhance", name).out == "\\x1b[2J\\n\\udcff.clean.wav\n"
    assert unhiss("enhance", ".", "-o", "out", "--csv", "log.csv").status == 0
    assert list(tree("out")) == [name]


def test_one_file_loads_nothing_slow(tmp_path):
    code = "import sys, unhiss.cli\ntry: unhiss.cli.main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", code, "enhance", save(tmp_path / "a.wav")]
    loaded = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    slow = {"scipy.signal", "matplotlib", "sklearn", "pandas", "distributed", "jinja2", "pystoi"}
    assert "av" in loaded.stdout.split() and slow.isdisjoint(loaded.stdout.split())


def test_the_version(unhiss):
    assert unhiss("--version").out == f"unhiss {__version__}\n"


def test_one_command_makes_it_ready_to_publish(unhiss):
    source = save("a.wav", np.clip(noisy(4) / 32768, -0.15, 0.15))
    assert "--declip rebuilds" in unhiss("enhance", source, "--keep", "0-1", "--keep", "0:03-9").err
    original, cleaned = read(source)[0].reshape(4, -1), read("a.clean.wav")[0].reshape(4, -1)
    assert (original == cleaned).all(axis=1).tolist() == [True, False, False, True]
    result = unhiss("enhance", source, "-o", "b.mp3", "--declip", "--level", "--loudness", "-19")
    assert (result.status, result.err) == (0, "")
    assert lufs(*read("b.mp3")) == pytest.approx(-19, abs=0.5)
    for mistake in (["--keep", "12"], ["--keep", "3-1"], ["--loudness", "16"]):
        result = unhiss("enhance", source, "-o", "c.wav", *mistake)
        assert (result.status, result.err.count("\n")) == (1, 1)
