"""`unhiss separate` and `unhiss score-separation`."""

import io
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from cli.conftest import unhiss  # noqa: F401
from separation.rooms import meeting, scene, snr
from signals import RATE

from unhiss import read, separate, separate_file, write
from unhiss.audio import Recording, Writer
from unhiss.separation import find_turns

MIXTURE, TALKERS = scene(4)
NAMES = ["talkers/meeting.talker1.wav", "talkers/meeting.talker2.wav"]


@pytest.fixture
def run(unhiss):  # noqa: F811
    write("meeting.wav", MIXTURE, RATE)
    return unhiss


def test_a_file_gives_what_an_array_does(run):
    ran = run("separate", "meeting.wav", "-o", "talkers")
    assert (ran.status, ran.out.split()) == (0, NAMES)
    assert sorted(map(str, Path("talkers").iterdir())) == NAMES
    assert np.array_equal(np.c_[read(NAMES[0])[0], read(NAMES[1])[0]], separate(MIXTURE, RATE))


def test_the_rttm_file_holds_the_turns_that_python_gives(run):
    mixture, name = meeting([0, 1, 2])[0], 'my "café"\n1.wav' if os.name == "posix" else "a b.wav"
    write(name, mixture, RATE)
    assert "found 3 talkers" in run("separate", name, "-o", "new", "--rttm", "new/a.rttm").err
    turns = find_turns(separate(mixture, RATE), RATE)
    assert separate_file(name, "again").turns == turns
    lines = Path("new/a.rttm").read_text("utf-8").splitlines()
    assert len(lines) >= 3
    for line, (talker, start, stop) in zip(lines, turns, strict=True):
        kind, recording, channel, onset, duration, *rest = line.split()
        assert (kind, channel) == ("SPEAKER", "1")
        assert recording in ("my__café__1", "a_b")
        assert (float(onset), float(duration)) == pytest.approx((start, stop - start))
        assert rest == ["<NA>", "<NA>", f"talker{talker + 1}", "<NA>", "<NA>"]


def test_the_report_draws_each_turn(run):
    write("three.wav", meeting([0, 1, 2, 0])[0], RATE)
    assert run("separate", "three.wav", "--rttm", "a.rttm", "--report", "a.html").status == 0
    page = Path("a.html").read_text("utf-8")
    rows = re.findall(r'The turns of talker (\d)"><path d="(.*?)"', page)
    drawn = [(float(x), f"talker{n}") for n, path in rows for x in re.findall(r"M(\S+)", path)]
    lines = [line.split() for line in Path("a.rttm").read_text().splitlines()]
    assert len(rows) == 3
    for (left, talker), line in zip(sorted(drawn), lines, strict=True):
        assert (left * 12 / 100, talker) == (pytest.approx(float(line[3]), abs=0.01), line[7])


@pytest.mark.parametrize("extension", ["wav", "flac", "opus"])
def test_each_talkers_file_keeps_the_tags(run, extension):
    with Writer("tagged.flac", RATE, 2, tags={"title": "Café"}) as writer:
        writer.write(MIXTURE)
    for path in separate_file("tagged.flac", ".", extension=extension).paths:
        with Recording(path) as talker:
            assert talker.tags == {"title": "Café"}


def test_too_few_sources_and_outputs_left_from_before_are_pointed_out(run):
    run("separate", "meeting.wav")
    ran = run("separate", "meeting.wav", "--sources", "1", "--overwrite")
    assert ran.out == "meeting.talker1.wav\n"
    assert "2 talkers were found but 1 asked for" in ran.err
    assert "meeting.talker2.wav: is not from this run" in ran.err


@pytest.mark.filterwarnings("ignore::unhiss.separation.TalkersWarning")
def test_options_and_a_pipe(run, monkeypatch):
    piped = io.BytesIO(Path("meeting.wav").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    options = ["--sources", "1", "--method", "gauss", "--denoise", "none", "--format", "flac"]
    assert run("separate", "-", *options).out == "stdin.talker1.flac\n"
    wanted = separate(MIXTURE, RATE, sources=1, method="gauss", denoise=None)
    assert snr(wanted[:, 0], read("stdin.talker1.flac")[0]) > 80


def test_nothing_is_replaced_unasked(run):
    Path("talkers").mkdir()
    Path(NAMES[1]).write_text("mine")
    ran = run("separate", "meeting.wav", "-o", "talkers")
    assert ran.status == 1
    assert "--overwrite" in ran.err
    assert [path.read_text() for path in Path("talkers").iterdir()] == ["mine"]
    Path(NAMES[1]).chmod(0o600)
    assert run("separate", "meeting.wav", "-o", "talkers", "--overwrite").status == 0
    assert len(read(NAMES[1])[0]) == len(MIXTURE)
    assert Path(NAMES[1]).stat().st_mode & 0o777 == 0o600


def test_silence_is_not_called_a_talker(run):
    write("silence.wav", np.zeros((RATE, 2)), RATE)
    assert run("separate", "silence.wav").err == "silence.wav: found no speech\n"


def test_a_channel_that_is_left_out_is_named(run):
    write("three.wav", np.c_[np.zeros(len(MIXTURE)), MIXTURE], RATE)
    ran, note = run("separate", "three.wav"), "three.wav: channel 1 is silent, so it was left out\n"
    assert (ran.status, ran.err) == (0, "three.wav: found 2 talkers\n" + note)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mono.wav"], "mono.wav: talkers are told apart by two microphones or more"),
        (["twins.wav"], "but channel 2 is a copy of channel 1"),
        (["cut.wav"], "cut.wav: "),
        (["missing.wav"], "missing.wav: "),
        (["meeting.wav", "-o", "mono.wav"], "mono.wav: is a file"),
        (["meeting.wav", "--rttm", "mono.wav", "--overwrite"], "may be a recording"),
        (["meeting.wav", "--rttm", "no/a.rttm"], "a.rttm: cannot be written"),
        (["cut.wav", "--rttm", "a.rttm"], "cut.wav: "),
        (["meeting.wav", "--format", "txt"], "names no format"),
        (["meeting.wav", "--denoise", "afterr"], "did you mean 'after'"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(run, arguments, message):
    write("mono.wav", MIXTURE[:, 0], RATE)
    write("twins.wav", MIXTURE[:, [0, 0]], RATE)
    Path("cut.wav").write_bytes(Path("meeting.wav").read_bytes()[:300_000])
    before = set(Path().rglob("*"))
    ran = run("separate", *arguments)
    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert message in ran.err
    assert set(Path().rglob("*")) == before


def test_scoring_pairs_each_reference_with_its_estimate(run):
    write("clean.wav", TALKERS, RATE)
    Path("found").mkdir()
    write("found/a.wav", TALKERS @ [0.1, 1], RATE)
    write("found/b.wav", TALKERS @ [1, 0.01], RATE)
    lines = run("score-separation", "clean.wav", "found", "--json").out.splitlines()
    first, second = map(json.loads, lines)
    assert (first["reference"], first["estimate"]) == ("clean.wav, channel 1", "found/b.wav")
    assert (first["sir"], second["sir"]) == pytest.approx((40, 20), abs=1)
    assert f"{second['sdr']:.2f}" in run("score-separation", "clean.wav", "found").out
    assert "need as many estimates" in run("score-separation", "found", "found/a.wav").err
