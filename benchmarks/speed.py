"""Times real time on one core, by the processor's time, so that other work matters little."""

import time
from pathlib import Path

import numpy as np

from benchmarks.peers import Denoiser
from benchmarks.quality import pairs
from unhiss.audio import resample
from unhiss.dsp.samples import Floats

_SECONDS = 60
_ENOUGH_SECONDS = 1.0


def recording(data: Path, rate: int) -> Floats:
    """A minute of noisy speech, with faint hiss so that no band is empty."""
    audio = np.concatenate([noisy for _, noisy, _ in pairs(data, "dns")])[: _SECONDS * 16_000]
    audio = resample(audio, 16_000, rate)
    return audio + 1e-3 * np.random.default_rng(0).standard_normal(len(audio), np.float32)


def times_real_time(denoise: Denoiser, audio: Floats, rate: int) -> float:
    """The best of as many runs as fit in a second, after a short one that loads and compiles."""
    denoise(audio[: 4 * rate], rate)
    durations: list[float] = []
    while sum(durations) < _ENOUGH_SECONDS:
        start = time.process_time()
        denoise(audio, rate)
        durations.append(time.process_time() - start)
    return len(audio) / rate / min(durations)
