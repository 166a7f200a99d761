"""`--track`, on a screen recording whose second track is the microphone."""

import json
from pathlib import Path

import numpy as np
import pytest
from audio.media import encoded, make, pictures
from cli.recordings import save
from signals import RATE, level_db, speech, white

from unhiss import enhance, read

CLEAN = speech(3)
DESKTOP = (CLEAN[::-1] + white(len(CLEAN), 0.003)).astype(np.float32)
MICROPHONE = (CLEAN + white(len(CLEAN), 0.03)).astype(np.float32)


@pytest.fixture(autouse=True)
def screen(unhiss):
    def microphone(container):
        return encoded(container.add_stream("pcm_f32le", RATE, layout="mono"), MICROPHONE[:, None])

    Path("in").mkdir()
    make("in/a.mkv", "pcm_f32le", DESKTOP[:, None], RATE, first=pictures, extras=microphone)


@pytest.mark.parametrize("source", ["in/a.mkv", "in"])
@pytest.mark.parametrize(("track", "cleaned"), [("2", [2]), ("all", [1, 2])])
def test_enhance(unhiss, source, track, cleaned):
    how = "--method", "classic", "--noise", "0-0.3", "--jobs", "1", "--report", "a.html"
    result = unhiss("enhance", source, "-o", "out/", "--track", track, *how)
    assert result.status == 0 and "--track" not in result.err
    for number, sound in enumerate([DESKTOP, MICROPHONE], 1):
        wanted = enhance(sound, RATE, method="classic", noise=(0, 0.3))
        wanted = wanted if number in cleaned else sound
        np.testing.assert_allclose(read("out/a.mkv", track=number)[0], wanted, atol=1e-4)


def test_a_folder_is_not_done_for_another_track(unhiss):
    command = "enhance", "in", "-o", "out", "--method", "classic", "--jobs", "1"
    assert "track 1 of 2; choose with --track" in unhiss(*command).err
    assert "other settings" in unhiss(*command, "--track", "2").err


def test_snr(unhiss):
    def rows(*options):
        result = unhiss("snr", "in/a.mkv", "--method", "wada", "--json", *options)
        return [json.loads(line) for line in result.out.splitlines()], result.err

    (first, second), _ = rows("--track", "all")
    assert (first.pop("track"), second.pop("track")) == (1, 2) and first["db"] > second["db"] + 5
    assert rows("--track", "2") == ([second], "")
    assert rows()[0] == [first] and "track 1 of 2" in rows()[1]


def test_score_against_a_plain_file(unhiss):
    command = "score", save("clean.wav", CLEAN), "in/a.mkv", "--measures", "snr", "--json"
    wanted = level_db(CLEAN) - level_db(MICROPHONE - CLEAN)
    assert json.loads(unhiss(*command, "--track", "2").out)["snr"] == pytest.approx(wanted, abs=0.1)
    assert "track 1 of 2" in unhiss(*command).err


def test_mix(unhiss):
    noise = save("n.wav", white(RATE))
    assert unhiss("mix", "in/a.mkv", noise, "--snr", "9", "-o", "m.wav", "--track", "2").status == 0
    added = read("m.wav")[0] - MICROPHONE
    assert level_db(MICROPHONE) - level_db(added) == pytest.approx(9, abs=0.01)


def test_separate_takes_all_tracks_as_microphones(unhiss):
    assert "only one channel" in unhiss("separate", "in/a.mkv", "--track", "2").err
    result = unhiss("separate", "in/a.mkv", "--track", "all", "--denoise", "none")
    assert result.out.split() == [str(Path(f"in/a.talker{n}.wav")) for n in (1, 2)]


@pytest.mark.parametrize(("track", "cause"), [("3", "only 2"), ("0", "from 1"), ("two", "from 1")])
def test_a_wrong_track_gets_one_line(unhiss, track, cause):
    result = unhiss("enhance", "in/a.mkv", "--method", "classic", "--track", track)
    assert result.status and cause in result.err and result.err.count("\n") == 1


def test_a_folder_run_says_when_video_needs_another_extension(unhiss):
    Path("in/a.mkv").rename("in/a.webm")
    result = unhiss("enhance", "in", "-o", "out", "--method", "classic", "--jobs", "1")
    assert "so the result is .mkv" in result.err and Path("out/a.mkv").exists()


@pytest.mark.parametrize("track", ["2", "all"])
def test_an_assessment_keeps_its_track_when_it_is_fed_back(unhiss, track):
    rows = unhiss("assess", "in", "--track", track, "--json").out
    Path("rows.jsonl").write_text(rows, "utf-8")
    assert json.loads(rows.splitlines()[-1])["snr_db"] < 10
    assert unhiss("assess", "rows.jsonl", "--json").out == rows
