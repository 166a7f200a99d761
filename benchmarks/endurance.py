"""Denormals and a day-long stream: `python -m benchmarks.endurance`. It needs Linux."""

import resource
from pathlib import Path

import numpy as np

import unhiss
from benchmarks.speed import times_real_time
from unhiss.dsp.samples import Floats

_EXAMPLE = Path(__file__).parent.parent / "examples/noisy.flac"


def fading(minute: Floats, rate: int) -> None:
    faded = (minute * np.geomspace(1, 1e-44, len(minute))).astype(np.float32)
    for name, audio in {"Speech": minute, "Fading into denormals": faded}.items():
        speed = times_real_time({"auto": unhiss.enhance}, audio, rate)["auto"]
        print(f"{name}: {speed:.0f} times real time")


def day(minute: Floats, rate: int) -> None:
    """The same minute again and again, so its output should never change once it has settled."""
    enhancer, blocks = unhiss.Enhancer(rate), minute.reshape(120, -1)

    def next_minute() -> Floats:
        return np.concatenate([enhancer.process(block) for block in blocks])

    settled = [next_minute() for _ in range(3)][-1]
    for hour in range(4, 25, 4):
        drift = max(np.abs(next_minute() - settled).max() for _ in range(4 * 60))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"Hour {hour}: drift {drift:.1e} of full scale, {megabytes} MB at most", flush=True)


if __name__ == "__main__":
    example, example_rate = unhiss.read(_EXAMPLE)
    for part in (fading, day):
        part(np.resize(example, 60 * example_rate), example_rate)
