"""Separating a recording that is held in memory."""

import functools
import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Audio, Floats, as_samples
from unhiss.separation.method import Separator
from unhiss.separation.pipeline import Denoise, Pipeline
from unhiss.separation.wpe import Wpe

_BLOCK_SAMPLES = 1 << 18


class TalkersWarning(UserWarning):
    """More people talk than were asked for."""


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

    The result has the length and type of `audio`, and is transposed if that is.

    Args:
        audio: `(samples, channels)` or `(channels, samples)`, float or integer PCM, from two
            microphones or more.
        rate: In hertz.
        sources: How many talk. By default they are counted. If more talk than this, a
            `TalkersWarning` says so.
        method: A name that `unhiss methods` lists for separation, or a `Separator`.
        denoise: Whether the method's enhancer runs "after" or "before" separating. None leaves
            the noise in.
        dereverb: First take out late echo, by WPE. A `Wpe` gives its settings.

    >>> turns = np.arange(16_000) // 2000 % 2
    >>> talkers = np.random.default_rng(0).normal(size=(16_000, 2)) * np.c_[turns, 1 - turns]
    >>> separate(talkers @ [[1.0, 0.5], [0.4, 1.0]], 16_000, sources=2).shape
    (16000, 2)
    """
    samples, layout = as_samples(audio)
    recording = functools.partial(_blocks, samples)
    pipeline = Pipeline(recording, rate, samples.shape[1], sources, method, denoise, dereverb)
    if pipeline.count_warning:
        warnings.warn(TalkersWarning(pipeline.count_warning), stacklevel=2)
    outputs, done = np.empty((len(samples), pipeline.outputs), np.float32), 0
    for block in pipeline.run():
        outputs[done : done + len(block)] = block
        done += len(block)
    return layout._replace(flat=False).restore(outputs.take(pipeline.loudest(), axis=1))


def _blocks(samples: Floats) -> Iterator[Floats]:
    for start in range(0, len(samples), _BLOCK_SAMPLES):
        yield samples[start : start + _BLOCK_SAMPLES]
