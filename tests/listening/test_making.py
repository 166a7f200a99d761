import base64
import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from signals import RATE, level_db, si_sdr, speech, white

import unhiss
from unhiss.audio import Reader
from unhiss.errors import UnhissError
from unhiss.listening import page as page_module
from unhiss.listening import write_test
from unhiss.listening.clips import match_clips
from unhiss.listening.records import Key


def put(path, audio=None, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    unhiss.write(path, speech(1) if audio is None else audio, rate)


def sounds(test):
    found = re.findall(r'text/plain" id="(\w+)">([^<]*)', test.page.read_text(encoding="utf-8"))
    return {code: base64.b64decode(text) for code, text in found}


def decoded(wav):
    with Reader(io.BytesIO(wav)) as reader:
        return np.concatenate(list(reader.blocks()))[:, 0]


@pytest.fixture
def folders(tmp_path):
    clean = speech(3)
    noisy = clean + white(len(clean))
    put(tmp_path / "rawtakes/secretclip.wav", np.stack([0 * noisy, noisy, noisy / 2], axis=1))
    put(tmp_path / "wienerish/secretclip.flac", clean[:-800] / 10)
    put(tmp_path / "<script>/secretclip.clean.wav", 100 * speech(3, 48_000), 48_000)
    return [tmp_path / name for name in ("rawtakes", "wienerish", "<script>")]


def test_the_source_tells_no_version_from_another(folders, tmp_path):
    test = write_test(folders, tmp_path / "test.html")
    text = test.page.read_text(encoding="utf-8")
    assert not any(word in text for word in ("rawtakes", "wienerish", "secretclip"))
    wavs = list(sounds(test).values())
    assert len(set(wavs)) == 4  # the hidden original is no copy of the open one
    assert len({(len(wav), wav[:44]) for wav in wavs}) == 1


def test_the_order_in_the_source_tells_nothing(tmp_path):
    for index in range(24):
        put(tmp_path / f"a/{index}.wav", speech(0.2))
        put(tmp_path / f"b/{index}.wav", speech(0.2))
    test = write_test([tmp_path / "a", tmp_path / "b"], tmp_path / "test.html", clips=24)
    text, clips = test.page.read_text(encoding="utf-8"), Key.read(test.key).clips.values()
    for find in (text.index, text.rindex):
        assert {find(a) < find(b) for a, b in clips} == {True, False}


def test_versions_are_the_right_sounds_at_one_level(folders, tmp_path):
    test = write_test(folders, tmp_path / "test.html")
    key, wavs, clean = Key.read(test.key), sounds(test), speech(3, 48_000)
    assert key.systems == ["rawtakes", "wienerish", "<script>"]
    versions = [decoded(wavs[code]) for code in key.clips["secretclip.wav"]]
    assert [si_sdr(clean, version) > 15 for version in versions] == [False, True, True]
    speech_levels = [level_db(version @ clean) for version in versions]
    assert np.ptp(speech_levels) < 0.5
    assert max(np.abs(version).max() for version in versions) < 1


def test_clips_are_matched_by_name(tmp_path):
    names = {
        "in": "a.wav a.mp3 sub/b.sph c.WAV lone.wav .hidden.wav notes.txt",
        "out": "a.wav a.mp3 sub/b.wav c.clean.flac extra.wav .hidden.wav notes.txt",
    }
    for folder, files in names.items():
        (tmp_path / folder / "sub").mkdir(parents=True)
        for name in files.split():
            (tmp_path / folder / name).touch()
    clips, unmatched = match_clips([tmp_path / "in", tmp_path / "out"])
    assert {name: files[1].name for name, files in clips.items()} == {
        "a.mp3": "a.mp3",
        "a.wav": "a.wav",
        "c.WAV": "c.clean.flac",
        "sub/b.sph": "b.wav",
    }
    assert [file.name for file in unmatched] == ["lone.wav", "extra.wav"]


def test_long_and_silent_clips_and_folders_of_one_name(tmp_path):
    put(tmp_path / "a/out/x.wav", speech(60))
    put(tmp_path / "b/out/x.wav", np.zeros(RATE, np.float32))
    test = write_test([tmp_path / "a/out", tmp_path / "b/out"], tmp_path / "test.html")
    key = Key.read(test.key)
    assert len(set(key.systems)) == 2
    assert test.notes == ("Cut 1 clip(s) to their first 20 s.",)
    silent = decoded(sounds(test)[key.clips["x.wav"][1]])
    assert len(silent) == 20 * RATE
    assert level_db(silent) < -90


def test_a_refused_test_leaves_nothing_and_spares_the_old_one(folders, tmp_path, monkeypatch):
    page = tmp_path / "test.html"
    put(tmp_path / "other/else.wav")
    for arguments, cause in [
        ((folders[:1], page), "2 to 9 folders"),
        ((folders + folders[:1], page), "given twice"),
        (([folders[0], tmp_path / "none"], page), "not a folder"),
        (([folders[0], tmp_path / "other"], page), "no clip is in all"),
        ((folders, tmp_path / "test.wav"), "end its name in .html"),
    ]:
        with pytest.raises(UnhissError, match=cause):
            write_test(*arguments)
    assert not list(tmp_path.glob("*.*"))
    key = write_test(folders, page).key
    before = key.read_bytes(), page.read_bytes()
    with pytest.raises(UnhissError, match="already exists"):
        write_test(folders, page)
    monkeypatch.setattr(page_module, "MAX_MEGABYTES", 1)
    with pytest.raises(UnhissError, match="limit of 1 MB"):
        write_test(folders, page, overwrite=True)
    assert (key.read_bytes(), page.read_bytes()) == before


def test_no_key_is_lost_to_overwriting(folders, tmp_path):
    keys = set()
    for _ in range(3):
        test = write_test(folders, tmp_path / "test.html", overwrite=True)
        keys.add(test.key.read_bytes())
    assert len(keys) == 3 and {file.read_bytes() for file in tmp_path.glob("*.key.json")} == keys
    assert "Kept the earlier key as" in test.notes[-1]


def test_the_commands(folders, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "unhiss", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, text=True, capture_output=True, check=True)

    assert run("listen", *folders).stdout == "listening.html\n"
    key = Key.read(tmp_path / "listening.key.json")
    scores = dict(zip(key.clips["secretclip.wav"], [2, 5, 4], strict=True))
    ratings = {"format": "unhiss ratings", "version": 1, "test": key.test, "scores": scores}
    (tmp_path / "r.json").write_text(json.dumps(ratings | {"listener": "a", "revision": 3}))
    table = run("mos", "listening.key.json", ".").stdout.splitlines()
    assert " ".join(table[2].split()) == "wienerish 5.00 1.00 to 5.00 +3.00 -4.00 to +4.00"
    lines = run("mos", "listening.key.json", "r.json", "--json").stdout.splitlines()
    assert [json.loads(line)["mos"]["mean"] for line in lines] == [2, 5, 4]
