"""Files for the commands to work on, and ways to look at what they leave."""

import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from signals import RATE, speech, white

import unhiss

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(unhiss.__file__).parents[1])}


def noisy(seconds=1.0, rate=RATE, seed=0):
    voice = speech(seconds, rate)
    return np.rint(32768 * (voice + white(len(voice), seed=seed))).astype(np.int16)


def save(path, audio=None, rate=RATE):
    """By default, a second of noisy speech that depends on the name."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    unhiss.write(path, noisy(seed=list(os.fsencode(path))) if audio is None else audio, rate)
    return path


def tree(folder):
    """The bytes of each file under `folder`, receipts apart."""
    files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if path.parent.name != ".unhiss"
    }


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def start(*arguments, before=(), **options):
    """The command as a process of its own."""
    command = [*before, sys.executable, "-m", "unhiss", *map(str, arguments)]
    # A background job ignores SIGINT, and so would its children.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, **options)
