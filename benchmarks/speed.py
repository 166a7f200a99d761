"""Times real time on one core, by the processor's time, so that other work matters little."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from benchmarks.quality import pairs
from unhiss.audio import resample
from unhiss.dsp.samples import Floats

_SECONDS = 60
_ROUNDS, _SECONDS_A_TURN = 6, 0.2


def recording(data: Path, rate: int) -> Floats:
    """A minute of noisy speech, with faint hiss so that no band is empty."""
    audio = np.concatenate([noisy for _, noisy, _ in pairs(data, "dns")])[: _SECONDS * 16_000]
    audio = resample(audio, 16_000, rate)
    return audio + 1e-3 * np.random.default_rng(0).standard_normal(len(audio), np.float32)


def times_real_time(
    calls: Mapping[str, Callable[[Floats, int], object]], audio: Floats, rate: int
) -> dict[str, float]:
    """The best run of each. They take turns, since a shared machine's speed drifts."""
    for call in calls.values():
        call(audio[: 4 * rate], rate)  # loads and compiles
    best = dict.fromkeys(calls, np.inf)
    for _ in range(_ROUNDS):
        for name, call in calls.items():
            end = time.process_time() + _SECONDS_A_TURN
            while (start := time.process_time()) < end:
                call(audio, rate)
                best[name] = min(best[name], time.process_time() - start)
    return {name: len(audio) / rate / seconds for name, seconds in best.items()}
