"""Separating a recording that is held in memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Audio, Floats, as_samples
from unhiss.separation.method import Separator
from unhiss.separation.pipeline import Denoise, Pipeline
from unhiss.separation.wpe import Wpe

_BLOCK_SAMPLES = 1 << 18


def separate(
    audio: ArrayLike,
    rate: int,
    *,
    sources: int | None = None,
    method: str | Separator = "auto",
    denoise: Denoise = "after",
    dereverb: bool | Wpe = False,
) -> Audio:
    """Each talker as the first microphone hears them: `(samples, sources)`, loudest first.

    `audio` is `(samples, channels)` at `rate` hertz, with a microphone for each of `sources`
    talkers (two by default), or more. The result has its length and dtype, and is transposed if
    it is. `denoise` runs the method's enhancer `"after"` or `"before"` separating, or not at all.
    `dereverb` first takes out late echo.

    >>> turns = np.arange(16_000) // 2000 % 2
    >>> talkers = np.random.default_rng(0).normal(size=(16_000, 2)) * np.c_[turns, 1 - turns]
    >>> separate(talkers @ [[1.0, 0.5], [0.4, 1.0]], 16_000).shape
    (16000, 2)
    """
    samples, layout = as_samples(audio)
    pipeline = Pipeline(rate, samples.shape[1], sources, method, denoise, dereverb)

    def recording() -> Iterator[Floats]:
        for start in range(0, len(samples), _BLOCK_SAMPLES):
            yield samples[start : start + _BLOCK_SAMPLES].T

    outputs, done = np.empty((pipeline.outputs, len(samples)), np.float32), 0
    for block in pipeline.run(recording):
        outputs[:, done : done + block.shape[1]] = block
        done += block.shape[1]
    talkers = np.stack([outputs[output] for output in pipeline.loudest()], axis=1)
    return replace(layout, flat=False).restore(talkers)
