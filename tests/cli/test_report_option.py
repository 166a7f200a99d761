import base64
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from audio.media import wav_bytes
from cli.recordings import ENVIRONMENT, noisy, save, start, tree
from signals import RATE, level_db, si_sdr, speech, white

from unhiss import read
from unhiss.audio import Reader, resample
from unhiss.enhancement.denoiser import Denoiser


def text_of(page):
    return Path(page).read_text(encoding="utf-8")


def tracks(page):
    for sound in re.findall(r'text/plain">([^<]*)', text_of(page)):
        with Reader(io.BytesIO(base64.b64decode(sound))) as reader:
            yield resample(np.concatenate(list(reader.blocks()))[:, 0], reader.rate, RATE)


def test_the_page_holds_what_was_written_and_changes_nothing(unhiss):
    source = save("private/<script>a.wav", noisy(25))
    original = read(source)[0]
    unhiss("enhance", source, "-o", "plain.wav")
    result = unhiss("enhance", source, "-o", source, "--overwrite", "--report", "r.html")
    assert (result.status, result.out) == (0, f"{source}\n")
    assert source.read_bytes() == Path("plain.wav").read_bytes()
    cleaned = read(source)[0]
    expected = [original, cleaned, original - cleaned]
    for wanted, track in zip(expected, tracks("r.html"), strict=True):
        assert si_sdr(wanted, track) > 10
    assert "<h1>&lt;script&gt;a.wav</h1>" in text_of("r.html")
    assert "private" not in text_of("r.html")


def test_a_pipe_gives_the_same_sound_and_a_page(tmp_path):
    def piped(*arguments):
        process = start("enhance", "-", *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return process.communicate(wav_bytes(noisy(2).tobytes()))[0]

    assert piped("--report", tmp_path / "r.html") == piped()
    assert [len(track) for track in tracks(tmp_path / "r.html")] == [2 * RATE] * 3


def test_a_folder_shows_its_worst_files_and_lists_those_that_failed(unhiss):
    for number in range(1, 10):
        save(f"private/sub/{number}.wav", speech(3) + white(3 * RATE, 0.002 * 1.4**number))
    save("private/sub/drowned.wav", speech(3) + white(3 * RATE, 0.25))
    Path("private/sub/<b>.wav").write_text("not sound")
    save("secret/sub/9.wav")  # in the way
    command = ["enhance", "private", "-o", "secret", "--method", "classic", "--jobs", "1"]
    for page in ("first.html", "again.html"):
        assert unhiss(*command, "--report", page).status == 1
        text = text_of(page)
        assert "<h1>9 recordings cleaned, 2 failed</h1>" in text
        assert re.findall(r">sub/(\w+).wav</button>", text) == ["drowned", *"87654"]
        assert re.findall(r"<b>sub/(.*?).wav</b>", text) == ["9", "&lt;b&gt;", "drowned"]
        assert "private" not in text and "secret" not in text
    assert si_sdr(read("secret/sub/8.wav")[0], list(tracks("first.html"))[4]) > 10
    assert text_of("first.html") == text_of("again.html")


def test_the_page_and_the_command_say_where_speech_was_drowned(unhiss):
    sound = speech(100) + white(100 * RATE, 0.001)
    sound[52 * RATE : 68 * RATE] += white(16 * RATE, 0.05 * 10 ** (13 / 20))
    result = unhiss(
        "enhance", save("a.wav", sound / 2), "--method", "classic", "--report", "r.html"
    )
    assert re.search(r"Speech may have been lost at 0:5[1-6]-1:0[89],", result.err)
    text = text_of("r.html")
    assert "for the most part, and very noisy in places. Some speech may have been lost." in text
    passages = re.findall(r'false">(\d:\d\d)</button> (.*?)</li>', text)
    assert passages[0][0] in ("0:50", "1:00") and "may have been lost" in passages[0][1]
    assert passages[-1][1].startswith("Ordinary")


@pytest.mark.parametrize("inputs", ["in/a.wav", "in --csv log.csv"])
def test_the_denoiser_runs_once(unhiss, monkeypatch, inputs):
    started, start_setup = [], Denoiser._on_channels
    monkeypatch.setattr(
        Denoiser,
        "_on_channels",
        lambda self, *a, **k: started.append(self.rate) or start_setup(self, *a, **k),
    )
    save("in/a.wav", speech(2, 8000), 8000)
    options = ["--jobs", "1", "--loudness", "-16", "--report", "r.html"]
    assert unhiss("enhance", *inputs.split(), *options).status == 0
    assert started.count(8000) == 1


@pytest.mark.parametrize(("extension", "rate"), [("wav", RATE), ("opus", 11_025)])
def test_talkers_are_shown_against_the_microphone_that_works(unhiss, extension, rate):
    talkers = np.stack([speech(4, rate), speech(4, rate, "cards")], axis=1)
    mixture = talkers @ np.float32([[0, 1, 0.4], [0, 0.6, 1]])
    mixture[:, 1:] += white((len(mixture), 2), 0.001)
    save("a.wav", mixture, rate)
    options = ["--denoise", "none", "--format", extension, "--report", "out/r.html"]
    result = unhiss("separate", "a.wav", "-o", "out", *options)
    assert result.status == 0
    assert "microphone 2 of 3" in text_of("out/r.html")
    original, *shown, removed = tracks("out/r.html")
    for path, track in zip(result.out.split(), shown, strict=True):
        written = resample(*read(path), RATE)
        assert si_sdr(written[:RATE], track[:RATE]) > 10
    assert level_db(removed) < level_db(original) - 10


def test_nothing_readable_is_said_so(unhiss):
    Path("in").mkdir()
    Path("in/a.wav").write_text("not sound")
    assert unhiss("enhance", "in/a.wav", "--report", "r.html").status == 1
    assert not Path("r.html").exists()
    assert unhiss("enhance", "in", "--jobs", "1", "--report", "r.html").status == 1
    assert "no recording that could be read" in text_of("r.html")


@pytest.mark.parametrize("command", ["enhance in/a.wav", "enhance in", "separate in/a.wav"])
@pytest.mark.parametrize(
    ("page", "cause"),
    [("old.html", "already exists"), ("no/r.html", "cannot be written"), ("in/a.wav", ".html")],
)
def test_a_page_that_cannot_be_written_fails_before_any_work(unhiss, command, page, cause):
    save("in/a.wav")
    Path("old.html").write_text("mine")
    before = tree(".")
    result = unhiss(*command.split(), "--report", page)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert cause in result.err
    assert tree(".") == before


@pytest.mark.parametrize(
    ("absent", "options"),
    [("matplotlib PIL pandas", ["--report", "r.html"]), ("jinja2 unhiss.report", [])],
)
def test_it_needs_no_extra_and_costs_nothing_unasked(tmp_path, absent, options):
    code = f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))"
    command = [sys.executable, "-c", f"{code}; import unhiss.cli; unhiss.cli.main()", "enhance"]
    subprocess.run(
        [*command, save(tmp_path / "a.wav"), *options], cwd=tmp_path, env=ENVIRONMENT, check=True
    )
    assert (tmp_path / "r.html").exists() == bool(options)
