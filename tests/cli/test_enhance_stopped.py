"""Ctrl-C, kills and full disks. Forks of this process spare each run the time to start."""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from audio.media import make, pictures
from cli.recordings import noisy, save, start, tree, wait_for

from unhiss.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(autouse=True)
def overlap(monkeypatch):
    monkeypatch.setattr("unhiss.audio.rewriting.usable_cores", lambda: 2)
    monkeypatch.setattr("unhiss.audio.rewriting._SECONDS_WORTH_THREADS", 5)


def fork(*arguments, most_bytes=None):
    def run():
        sys.argv = ["unhiss", "enhance", *arguments]
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if most_bytes:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
        with Path("errors.txt").open("w") as sys.stderr:
            main()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    return process


def end_of(process):
    process.join(120)
    process.kill()
    return process.exitcode, Path("errors.txt").read_text()


def finished(folder):
    return {name: data for name, data in tree(folder).items() if not name.endswith(".part")}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_long_file_stopped_at_random_points(unhiss, number):
    save("in/a.flac", noisy(60))
    began = time.perf_counter()
    unhiss("enhance", "in/a.flac", "-o", "whole.flac")
    seconds, rng, stopped = time.perf_counter() - began, random.Random(number), 0
    source, older = tree("in"), save("older.flac").read_bytes()
    for attempt in range(5):
        shutil.rmtree("out", ignore_errors=True)
        os.mkdir("out"), shutil.copy("older.flac", "out/a.flac")  # noqa: PTH102
        process = fork("in/a.flac", "-o", "out", "--overwrite")
        wait_for(lambda: len(os.listdir("out")) > 1)  # noqa: PTH208
        time.sleep(rng.uniform(0, seconds) if attempt else 0)
        os.kill(process.pid, number)
        status, errors = end_of(process)
        left = finished("out") if number == signal.SIGKILL else tree("out")
        if left == {"a.flac": older}:
            assert (status, errors) == (-9 if number == signal.SIGKILL else 128 + number, "")
            stopped += 1
        else:
            assert left == {"a.flac": Path("whole.flac").read_bytes()}
    assert stopped and tree("in") == source


def test_a_folder_killed_again_and_again_ends_as_one_run_does(unhiss):
    for number in range(24):
        save(f"in/{number % 3}/{number}.wav")
    unhiss("enhance", "in", "-o", "whole", "-j", "1")
    whole, rng, kills = tree("whole"), random.Random(0), 0
    while (done := len(finished("out"))) < len(whole) - 2:
        process = fork("in", "-o", "out", "-j", "1")
        wait_for(lambda: len(list(Path("out").rglob("*.wav"))) > done)
        time.sleep(rng.uniform(0, 0.01))
        process.kill()
        status, errors = end_of(process)
        assert "failed" not in errors and finished("out").items() <= whole.items()
        kills += status == -9
    assert unhiss("enhance", "in", "-o", "out", "-j", "1").status == 0
    assert kills and tree("out") == whole


def test_a_kill_just_before_or_after_the_rename_loses_nothing(unhiss, monkeypatch):
    save("in/a.wav")
    replace = Path.replace
    for folder, is_renamed, outcome in [("before", False, "enhanced"), ("after", True, "skipped")]:

        def die(*paths, is_renamed=is_renamed):
            if is_renamed:
                replace(*paths)
            os.kill(os.getpid(), signal.SIGKILL)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", die)
            assert end_of(fork("in", "-o", folder))[0] == -9
        Path("in/notes.txt").touch()
        assert unhiss("enhance", "in", "-o", folder).err.startswith(f"1 {outcome}")
    assert tree("before") == tree("after")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_stop_with_the_command(unhiss, number):
    save("in/0.wav", noisy(60))
    for name in range(1, 200):
        os.link("in/0.wav", f"in/{name}.wav")
    with start("enhance", "in", "-o", "out", "-j", "2", start_new_session=True) as process:
        wait_for(lambda: any(Path("out").glob("*.wav")))
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        errors = process.communicate(timeout=120)[1]  # until every worker has closed it
    assert process.returncode == (130 if number == signal.SIGINT else -9)
    assert b"Traceback" not in errors
    outputs = tree("out")
    assert len(outputs) < 100 and len(set(outputs.values())) == 1


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.mp4"])
def test_a_write_that_fails_midway_names_the_output(unhiss, name):
    audio = (noisy(30) / 32768).astype("f4")[:, None]
    codec = {"a.wav": "pcm_s16le", "a.mp3": "mp3", "a.mp4": "aac"}[name]
    make(Path(name), codec, audio, 16_000, extras=pictures if codec == "aac" else None)
    older = save(f"out/{name}").read_bytes()
    status, errors = end_of(fork(name, "-o", "out", "--overwrite", most_bytes=30_000))
    assert (status, errors) == (1, f"unhiss: out/{name}: cannot be written: file too large\n")
    assert tree("out") == {name: older}


def test_a_disk_that_fills_and_a_folder_that_cannot_be_written(unhiss):
    """On a small file system that only these processes see."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=100k none disk"
    Path("disk").mkdir()
    if not shutil.which("unshare") or subprocess.run([*private, mount]).returncode:
        pytest.skip("needs a mount namespace")
    save("in/a.wav"), save("in/big.wav", noisy(10)), save("in/c.wav")
    script = (
        f'{mount}; "$@" in -o disk -j 1; echo $?; cp -r disk kept; '
        '"$@" in/big.wav -o - > disk/piped.wav; echo $?; '
        'mount -o remount,ro disk; "$@" in/a.wav -o disk/b.wav; echo $?'
    )
    with start("enhance", before=[*private, script, "sh"], stdout=subprocess.PIPE) as process:
        statuses, errors = (text.decode() for text in process.communicate(timeout=300))
    assert statuses.split() == ["1", "1", "1"]
    assert errors.splitlines()[-4:] == [
        "unhiss: in/big.wav: disk/big.wav: cannot be written: no space left on device",
        "2 enhanced, 1 failed (in/big.wav).",
        "unhiss: <stdout>: cannot be written: no space left on device",
        "unhiss: disk/b.wav: cannot be written: read-only file system",
    ]
    assert list(tree("kept")) == ["a.wav", "c.wav"]
    assert unhiss("enhance", "in", "-o", "kept", "-j", "1").err == "1 enhanced, 2 skipped.\n"
