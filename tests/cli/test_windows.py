"""What Windows does otherwise, as Python's documentation tells it, acted out on this system."""

import errno
import io
import os
import select
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from signals import white

import unhiss as library
from unhiss.batch import processes
from unhiss.cli import system
from unhiss.paths import drive_as_folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="acts Windows out with /proc")

QUICK = ("--method", "classic", "--jobs", "1")


def record(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    library.write(path, white(8000), 16_000)
    return Path(path)


def test_what_the_encoding_of_the_output_lacks_is_escaped(unhiss, monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert unhiss("methods").status == 0
    assert unhiss("enhance", record("é話.wav"), *QUICK).status == 0
    assert output.buffer.getvalue().endswith(b"\xe9\\u8a71.clean.wav\n")


@pytest.mark.parametrize(
    ("argument", "names"),
    [
        ("*.wav", ["take1.wav", "take[1].wav"]),
        ("take?.wav", ["take1.wav"]),
        ("take[1].wav", ["take[1].wav"]),
        ("take[1].*", ["take[1].wav"]),
        ("*.mp3", ["*.mp3"]),
    ],
)
def test_wildcards_are_expanded(tmp_path, monkeypatch, argument, names):
    monkeypatch.chdir(tmp_path)
    for name in ("take[1].wav", "take1.wav"):
        Path(name).touch()
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="win32", argv=["", argument]))
    assert system.arguments() == names


def test_inputs_on_two_drives_keep_apart(unhiss, tmp_path, monkeypatch):
    def refuse(paths):
        raise ValueError("Paths don't have the same drive")

    sources = [record("c/a.wav"), record("d/a.wav")]
    monkeypatch.setattr(os.path, "commonpath", refuse)
    assert unhiss("enhance", *sources, "-o", "out", *QUICK).status == 0
    assert all(Path("out", *tmp_path.parts[1:], source).exists() for source in sources)
    assert drive_as_folder(PureWindowsPath(r"D:\takes\a.wav")) == Path("D/takes/a.wav")
    assert drive_as_folder(PureWindowsPath(r"\\nas\share\a.wav")) == Path("nas/share/a.wav")


def test_deleted_recordings_are_not_cleaned(unhiss):
    record("e/a.wav"), record("e/$RECYCLE.BIN/$R1.wav")
    assert unhiss("enhance", "e", "-o", "out", *QUICK).status == 0
    assert list(Path("out").rglob("*.wav")) == [Path("out/a.wav")]


def test_there_are_no_more_than_61_workers(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")  # which the executor reads too
    processes.Processes(128).close()


WORKER = """
import multiprocessing, os, signal, sys, time
from unhiss.batch import processes
from unhiss.paths import atomic

far_end, lifeline = multiprocessing.Pipe(duplex=False)
sys.platform, signal.SIGBREAK = "win32", signal.SIGUSR1
os.kill = lambda process, number: os._exit(number)

def job():
    with atomic("out.wav"):
        signal.raise_signal(signal.SIGBREAK)
        lifeline.close()
        while True:
            time.sleep(0.01)

processes._follow(far_end)
processes._run(job)
"""


def test_a_worker_tidies_up_though_kill_runs_no_handler(tmp_path):
    ended = subprocess.run([sys.executable, "-c", WORKER], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr, list(tmp_path.iterdir())) == (1, b"", [])


@pytest.mark.parametrize("arguments", [["methods"], ["enhance", "a.wav", "-o", "-", *QUICK]])
def test_a_closed_pipe_is_no_error_though_it_is_called_invalid(unhiss, monkeypatch, arguments):
    record("a.wav")
    with select.epoll() as poll, open(poll.fileno(), "w", closefd=False) as closed:
        with pytest.raises(OSError, match=os.strerror(errno.EINVAL)):  # Linux's stand-in for it
            os.write(closed.fileno(), b"x")
        windows = SimpleNamespace(platform="win32", stdout=closed)
        with monkeypatch.context() as patch:
            patch.setattr(system, "sys", windows)
            system.prepare_output()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", windows.stdout)
            ended = unhiss(*arguments)
    assert (ended.status, ended.err) == (0, "")


class SeekablePipe(io.BufferedReader):
    def seekable(self):
        return True

    def tell(self):
        return 0

    def seek(self, *where):
        return 0


@pytest.mark.parametrize("options", [{}, {"loudness": -20}])
def test_a_pipe_is_read_though_it_claims_to_seek(tmp_path, options):
    reading, writing = os.pipe()
    os.write(writing, record(tmp_path / "a.wav").read_bytes())
    os.close(writing)
    with SeekablePipe(io.FileIO(reading)) as pipe:
        library.enhance_file(pipe, tmp_path / "b.wav", method="classic", **options)
    assert len(library.read(tmp_path / "b.wav")[0]) == 8000


@pytest.mark.parametrize("extra", [[], ["--loudness", "-20"], ["--noise", "0-0.2"]])
@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_no_file_is_open_when_it_is_replaced(unhiss, monkeypatch, name, extra):
    def replace(self, target):
        held = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
        if held & {os.path.realpath(self), os.path.realpath(target)}:
            raise PermissionError(errno.EACCES, "it is being used by another process")
        os.replace(self, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    ended = unhiss("enhance", record(name), "-o", name, "--overwrite", *QUICK, *extra)
    assert ended.status == 0, ended.err
