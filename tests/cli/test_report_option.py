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


def test_a_folder_shows_a_sample_even_if_a_file_fails(unhiss):
    for number in range(1, 12):
        save(f"in/sub/{number:02}.wav")
    Path("in/sub/00.wav").write_text("not sound")
    result = unhiss("enhance", "in", "-o", "out", "--jobs", "1", "--report", "out/r.html")
    assert result.status == 1
    assert "<h1>6 of 12 recordings</h1>" in text_of("out/r.html")
    assert re.findall(r">sub/(\d+).wav<", text_of("out/r.html")) == [
        "01",
        "02",
        "04",
        "06",
        "08",
        "10",
    ]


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
