"""An hour of 48 kHz stereo through the command: `python -m benchmarks.separation_hour DATA`.

Three people take turns. A fourth has one turn, in the last minute.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks import scenes
from unhiss.audio import Reader, Writer, resample
from unhiss.separation.blocks import cut

RATE = 48_000
SLOT = 6 * RATE  # holds a turn and a pause
SLOTS = 600

parser = argparse.ArgumentParser(prog="python -m benchmarks.separation_hour", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds eval/")
_, images, turns = scenes.meetings(parser.parse_args().data, 1)[-1]
sounds = np.zeros((len(turns), SLOT, 2), np.float32)
for sound, (talker, start, stop) in zip(sounds, turns, strict=True):
    image = images[talker, round(start * scenes.RATE) :][
        : round((stop - start + 0.5) * scenes.RATE)
    ]
    sound[: len(image) * RATE // scenes.RATE] = resample(image, scenes.RATE, RATE)
sounds *= np.float32(0.03 / sounds.std())
random = np.random.default_rng(0)
order = random.choice([n for n, turn in enumerate(turns) if turn.talker < 3], SLOTS)
order[-5] = 3
talkers = np.array([turns[n].talker for n in order])

with tempfile.TemporaryDirectory() as name, ExitStack() as files:
    meeting = Path(name) / "meeting.wav"
    with Writer(meeting, RATE, 2, dtype=np.int16) as writer:
        for n in order:
            writer.write(sounds[n] + 0.002 * random.standard_normal((SLOT, 2), np.float32))
    command = subprocess.Popen([sys.executable, "-m", "unhiss", "separate", meeting])
    _, status, usage = os.wait4(command.pid, 0)
    command.returncode = os.waitstatus_to_exitcode(status)
    readers = [files.enter_context(Reader(f)) for f in sorted(Path(name).glob("*.talker*"))]
    slots = zip(*(cut(reader.blocks(), SLOT) for reader in readers), strict=True)
    # How much of each turn each output holds: ideally 1 for one of them, and 0 for the rest.
    references = sounds[..., 0] / np.sum(sounds[..., 0] ** 2, axis=1, keepdims=True)
    shares = np.array([references[n] @ np.hstack(s) for n, s in zip(order, slots, strict=True)])

outputs = np.array([shares[talkers == talker].mean(axis=0).argmax() for talker in range(4)])
is_own = outputs[talkers, None] == np.arange(len(readers))
print(f"Peak memory: {usage.ru_maxrss / 1024:.0f} MB")
print(f"Times real time: {SLOTS * SLOT / RATE / (usage.ru_utime + usage.ru_stime):.0f}")
print(f"Talkers with an output of their own: {len(set(outputs))} of 4")
print(f"Least of a turn in its talker's output: {shares[is_own].min():.2f}")
print(f"Most of a turn in another: {np.abs(shares[~is_own]).max(initial=0):.2f}")
