import csv
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from signals import RATE, speech, white

from unhiss import mix, write

CLEAN = speech(4)
NOISY = mix(CLEAN, white(len(CLEAN)), 5)


@pytest.fixture(autouse=True)
def found(unhiss):
    Path("found").mkdir()
    write("found/call.wav", np.stack([CLEAN, NOISY], axis=1), RATE)
    write("found/long.flac", np.concatenate([NOISY, CLEAN]), RATE)


def rows_of(result):
    return [json.loads(line) for line in result.out.splitlines()]


def manifest(name, *lines):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    Path(name).write_text(text, "utf-8")
    return name


def test_the_table_ends_each_channel_with_its_fault(unhiss):
    result = unhiss("assess", "found/call.wav")
    assert (result.status, result.err) == (0, "")
    assert [line.split()[-1] for line in result.out.splitlines()] == ["fault", "none", "noise"]


def test_a_pipe_reads_as_the_file_does(unhiss, monkeypatch):
    piped = io.BytesIO(Path("found/call.wav").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    rows = rows_of(unhiss("assess", "-", "found/call.wav", "--json"))
    assert [row.pop("audio_filepath") for row in rows] == ["-"] * 2 + ["found/call.wav"] * 2
    assert rows[:2] == rows[2:]


def test_a_bad_pipe_does_not_stop_the_files(unhiss, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"no sound")))
    result = unhiss("assess", "-", "found/long.flac", "--json")
    assert (result.status, ["error" in row for row in rows_of(result)]) == (1, [True, False])


def test_a_row_has_no_stale_score_and_no_key_of_another_line(unhiss):
    earlier = {"audio_filepath": "found/long.flac", "snr_db": 1, "fault": "noise", "dnsmos": 1.5}
    listed = manifest("old.jsonl", earlier, earlier | {"outcome": "sold"})
    rows = rows_of(unhiss("assess", "--list", listed, "--json"))
    assert [(row.get("dnsmos"), row.get("outcome")) for row in rows] == [
        (None, None),
        (None, "sold"),
    ]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_manifest_keeps_its_keys_and_order_and_survives_bad_lines(unhiss, jobs):
    listed = manifest(
        "found/list.jsonl",
        {"audio_filepath": "long.flac", "offset": 4, "duration": 3, "text": "=héllo", "n": [1]},
        '{"audio_filepath": "cut short',
        {"audio_filepath": "gone.wav", "text": "kept"},
        {"audio_filepath": "found/call.wav", "channel": "news"},
        {"audio_filepath": "long.flac", "offset": 99},
        {"audio_filepath": "long.flac", "duration": "4 s"},
        {"text": "no file"},
        {"audio_filepath": "long.flac", "duration": "4"},
    )
    result = unhiss("assess", "--list", listed, "--json", "--csv", "rows.csv", "--jobs", jobs)
    rows = rows_of(result)
    assert result.status == 1 and "3 assessed, 5 failed" in result.err
    faults = ["none", None, None, "none", "noise", None, None, None, "noise"]
    assert [row.get("fault") for row in rows] == faults
    assert [fault is None for fault in faults] == ["error" in row for row in rows]
    passed = {"audio_filepath": "found/long.flac", "offset": 4, "duration": 3, "text": "=héllo"}
    assert passed.items() <= rows[0].items() and rows[0]["speech"][-1][1] <= 3
    assert "line 2" in rows[1]["error"] and rows[2]["text"] == "kept"
    assert (rows[4]["input_channel"], rows[4]["channel"], rows[4]["duration"]) == ("news", 2, 4)
    with Path("rows.csv").open(encoding="utf-8", newline="") as file:
        first, *others = csv.DictReader(file)
    assert (first["text"], first["n"], len(others)) == ("'=héllo", "[1]", 8)
    assert json.loads(first["speech"]) == rows[0]["speech"]


def test_a_failure_stays_one_when_it_is_fed_back_and_stops_nothing(unhiss):
    mine = {"audio_filepath": "found/long.flac", "snr_db": 1, "fault": "mine", "duration": 20}
    first = unhiss("assess", manifest("in.jsonl", mine, {"text": "no file"}), "--json")
    good, _ = rows_of(first)
    assert (good["input_snr_db"], good["input_fault"], good["duration"]) == (1, "mine", 8)
    again = rows_of(unhiss("assess", manifest("out.jsonl", first.out), "--json"))
    assert again[0] == good and again[1].keys() == {"text", "error"}
    assert unhiss("enhance", "--list", "out.jsonl", "-o", "clean").status == 0


def test_a_segment_never_gets_the_snr_of_its_whole_file(unhiss):
    result = unhiss("snr", manifest("in.jsonl", {"audio_filepath": "found/long.flac", "offset": 0}))
    assert result.status == 1 and "unhiss assess" in result.err and not result.out


def test_the_output_is_a_manifest_again(unhiss):
    first = unhiss("assess", "found", "--json")
    assert unhiss("assess", "--list", manifest("all.jsonl", first.out), "--json").out == first.out
    cleaned = unhiss("enhance", "--list", "all.jsonl", "-o", "clean", "--jobs", "1", "--json")
    assert [row["output"] for row in rows_of(cleaned)] == ["clean/call.wav", "clean/long.flac"]
    assert sorted(path.name for path in Path("clean").glob("[!.]*")) == ["call.wav", "long.flac"]


@pytest.mark.parametrize(
    "command, text, cause",
    [
        ("assess", json.dumps({"audio_filepath": "a.wav"}, indent=2), "jq -c"),
        ("enhance", '{"path": "found/call.wav"}', "line 1: names no file"),
    ],
)
def test_a_list_of_no_use_is_named(unhiss, command, text, cause):
    result = unhiss(command, "--list", manifest("bad.jsonl", text))
    assert result.status == 1 and cause in result.err and len(result.err.splitlines()) == 1
