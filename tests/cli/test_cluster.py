"""A real Dask scheduler and workers, each a process of its own, bound to loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from cli.recordings import ENVIRONMENT, noisy, save, tree, wait_for

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home, processes = tmp_path_factory.mktemp("cluster"), []

    def launch(*arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        processes.append(
            subprocess.Popen(command, cwd=home, env=ENVIRONMENT, stderr=subprocess.DEVNULL)
        )
        return processes[-1]

    try:
        scheduler = launch("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        about = home / "scheduler.json"
        wait_for(lambda: about.exists() and about.read_text().rstrip().endswith("\n}"))
        address = json.loads(about.read_text())["address"]
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", "."]
        workers = [launch("worker", address, *options) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(option=("--scheduler", address), workers=workers, scheduler=scheduler)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def kill_when(process, condition):
    thread = threading.Thread(target=lambda: (wait_for(condition), process.kill()))
    thread.start()
    return thread


def is_writing(process):
    try:
        return any(
            file.readlink().suffix == ".part" for file in Path(f"/proc/{process.pid}/fd").iterdir()
        )
    except FileNotFoundError:
        return False


def copies(count, seconds):
    save("in/0.wav", noisy(seconds))
    for name in range(1, count):
        os.link("in/0.wav", f"in/{name}.wav")


@pytest.mark.skipif(sys.platform != "linux", reason="reads which files a worker has open")
def test_a_worker_killed_as_it_writes_loses_nothing(unhiss, cluster):
    copies(6, 30), save("in/sub/b.flac"), Path("in/empty.mp3").touch()
    victim = cluster.workers[0]
    killer = kill_when(victim, lambda: is_writing(victim))
    remote = unhiss("enhance", "in", "-o", "remote", *cluster.option)
    killer.join()
    assert victim.wait(10) == -9
    assert remote == unhiss("enhance", "in", "-o", "local", "-j", "1")
    assert remote.err.endswith("7 enhanced, 1 failed (in/empty.mp3).\n")
    assert tree("remote") == tree("local")
    assert "7 skipped" in unhiss("enhance", "in", "-o", "local", *cluster.option).err


def test_scores_are_those_of_a_local_run(unhiss, cluster):
    for name in ("c/a.wav", "c/b.wav", "p/a.wav", "p/b.wav", "p/orphan.wav"):
        save(name)
    command = ["score", "c", "p", "--json", "--measures", "snr"]
    assert unhiss(*command, *cluster.option) == unhiss(*command, "-j", "1")


def test_a_module_that_the_cluster_lacks_is_one_line(unhiss, cluster, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    Path("only_here.py").write_text("from unhiss.stages import Fixed\nclass Mine(Fixed): pass\n")
    result = unhiss("enhance", save("a.wav"), "--set", "floor=only_here:Mine", *cluster.option)
    assert result.status == 1 and result.err.count("\n") == 1
    assert "cannot load the job (No module named 'only_here')" in result.err


def test_a_scheduler_that_dies_is_one_line(unhiss, cluster):
    copies(200, 10)
    killer = kill_when(cluster.scheduler, lambda: any(Path("out").glob("*.wav")))
    result = unhiss("enhance", "in", "-o", "out", *cluster.option)
    killer.join()
    assert result.status == 1 and "lost the scheduler" in result.err
    assert result.err.count("\n") == 1


def test_an_unreachable_scheduler_is_one_line(unhiss, monkeypatch):
    monkeypatch.setattr("unhiss.batch.cluster._SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = unhiss("enhance", save("a.wav"), "--scheduler", address)
    assert result.err.startswith(f"unhiss: {address}: no Dask scheduler answers")
    assert result.status == 1 and result.err.count("\n") == 1 and list(tree(".")) == ["a.wav"]
