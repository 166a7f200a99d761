"""An hour of 48 kHz stereo through the command: `python -m benchmarks.separation_hour DATA`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import scenes
from unhiss.audio import Reader, Writer, resample
from unhiss.separation.blocks import cut

RATE = 48_000
MINUTE = 60 * RATE
# Who speaks in each minute. The second talker comes late, and each has a long silence.
TURNS = np.repeat([[1, 0], [1, 1], [0, 1], [1, 1], [1, 0], [1, 1]], [10, 10, 10, 5, 20, 5], axis=0)

parser = argparse.ArgumentParser(prog="python -m benchmarks.separation_hour", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds eval/")
pair = scenes.office(parser.parse_args().data)[0]
images = np.stack([np.resize(resample(image, scenes.RATE, RATE), (MINUTE, 2)) for image in pair])
images[1] = np.resize(images[1, : 47 * RATE // 10], (MINUTE, 2))  # so that the loops drift apart
images *= np.float32(0.03 / images.std())
random = np.random.default_rng(0)

with tempfile.TemporaryDirectory() as name:
    meeting = Path(name) / "meeting.wav"
    with Writer(meeting, RATE, 2, dtype=np.int16) as writer:
        for turn in TURNS:
            hiss = 0.002 * random.standard_normal((MINUTE, 2), np.float32)
            writer.write(images[turn == 1].sum(axis=0) + hiss)
    command = subprocess.Popen([sys.executable, "-m", "unhiss", "separate", meeting])
    _, status, usage = os.wait4(command.pid, 0)
    command.returncode = os.waitstatus_to_exitcode(status)
    with Reader(meeting.with_suffix(".talker1.wav")) as reader:
        minutes = cut(reader.blocks(), MINUTE)
        # How much of each talker the first output holds: ideally 1 and 0.
        references = images[..., 0] / np.sum(images[..., 0] ** 2, axis=1, keepdims=True)
        shares = np.array([references @ minute[:, 0] for minute in minutes])

print(f"Peak memory: {usage.ru_maxrss / 1024:.0f} MB")
print(f"Times real time: {3600 / (usage.ru_utime + usage.ru_stime):.0f}")
print(f"Least of the first talker in their output: {shares[TURNS[:, 0] == 1, 0].min():.2f}")
print(f"Most of the second talker in it: {np.abs(shares[TURNS[:, 1] == 1, 1]).max():.2f}")
