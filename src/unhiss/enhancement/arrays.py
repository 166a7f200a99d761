"""Enhancing a recording that is held in memory."""

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Audio, Floats, as_samples, check_rate
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.look_ahead import LookAhead
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
from unhiss.enhancement.pipeline import Pipeline

_BLOCK_SAMPLES = 1 << 18


def enhance(
    audio: ArrayLike,
    rate: int,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
) -> Audio:
    """`audio` at `rate` hertz with the noise taken out: same shape, type and length, no delay.

    `audio` is `(samples,)`, `(samples, channels)` or `(channels, samples)`, float or integer PCM.
    `method` is a name that `unhiss methods` lists, or a `Method`. `max_reduction_db` caps the
    attenuation; 0 returns the input. The noise is learnt from the recording, unless `noise` gives
    a stretch of it alone: an array at the same rate, a file, or `(start, stop)` in seconds.

    >>> hiss = np.random.default_rng(0).normal(0, 0.1, 16_000)
    >>> bool(enhance(hiss, 16_000).std() < 0.02)
    True
    """
    (samples, layout), rate = as_samples(audio), check_rate(rate)
    pipeline = Pipeline(
        find_method(method),
        rate,
        samples.shape[1],
        max_reduction_db=max_reduction_db,
        noise=noise_samples(noise, rate, lambda: [samples]),
    )
    if max_reduction_db == 0:
        return np.array(audio)  # float32 would round a finer type
    return layout.restore(run_whole(pipeline, samples))


def run_whole(pipeline: Pipeline, samples: Floats) -> Floats:
    """Float32 `(samples, channels)` through a new pipeline, looking ahead."""
    stream, output, done = LookAhead(pipeline), np.empty_like(samples), 0
    for start in range(0, len(samples), _BLOCK_SAMPLES):
        block = stream.process(samples[start : start + _BLOCK_SAMPLES])
        output[done : done + len(block)] = block
        done += len(block)
    output[done:] = stream.flush()
    return output
