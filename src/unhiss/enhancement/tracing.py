"""The pipeline's insides, for each frame and bin."""

from collections.abc import Iterable
from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import as_samples, check_rate
from unhiss.enhancement.arrays import run_whole
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
from unhiss.enhancement.pipeline import Pipeline
from unhiss.errors import unknown_name
from unhiss.stages.base import PER_BIN, Frame, Step
from unhiss.stages.recorder import Recorder

_USUAL = ("power", "noise_power", "posterior_snr", "prior_snr", "speech_presence", "gain")


class Trace(SimpleNamespace):
    """`audio`, the centre `time` of each frame, each bin's `frequency`, and `(frames, bins)`
    arrays named as in `Frame`."""


def trace(
    audio: ArrayLike,
    rate: int,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
    keep: Iterable[str] = _USUAL,
) -> Trace:
    """Run `enhance`, and keep the arrays of `Frame` that `keep` names, as they were in each frame.

    Stages skip silent and muted frames, where the gain is 1 and all else 0.

    >>> trace(np.random.default_rng(0).normal(size=16_000), 16_000).prior_snr.shape
    (64, 257)
    """
    (samples, layout), rate, chosen = as_samples(audio), check_rate(rate), find_method(method)
    size, hop = chosen.frames.size_and_hop(rate)
    count, rows = (len(samples) + size - 1) // hop, {}
    for name in [keep] if isinstance(keep, str) else keep:
        if name not in PER_BIN:
            raise unknown_name("array", name, PER_BIN)
        rows[name] = np.full((count, size // 2 + 1), name == "gain", np.float32)

    def record(frame: Frame) -> list[Step]:
        return [Recorder(getattr(frame, name), kept) for name, kept in rows.items()]

    pipeline = Pipeline(
        chosen,
        rate,
        samples.shape[1],
        max_reduction_db=max_reduction_db,
        noise=noise_samples(noise, rate, lambda: [samples]),
        extra_steps=record,
    )
    output = layout.restore(run_whole(pipeline, samples))
    time = ((np.arange(count) + 1) * hop - size / 2) / rate
    return Trace(audio=output, time=time, frequency=pipeline.frame.frequency, **rows)
