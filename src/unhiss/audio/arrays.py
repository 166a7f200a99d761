"""Whole files to and from arrays."""

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Floats, as_samples
from unhiss.paths import PathLike, Sources


def read(path: PathLike) -> tuple[Floats, int]:
    """The sound of an audio or video file as float32 (full scale ±1), and its rate in hertz.

    The shape is `(samples,)` for one channel and `(samples, channels)` for more. A file that
    is cut short or damaged raises `FileError`.
    """
    from unhiss.audio.reader import Reader

    with Reader(path) as reader:
        audio = np.concatenate([np.empty((0, reader.channels), np.float32), *reader.blocks()])
    return (audio[:, 0] if reader.channels == 1 else audio), reader.rate


def write(path: PathLike, audio: ArrayLike, rate: int, *, made_from: Sources = ()) -> None:
    """Write `audio` at `rate` hertz, atomically, in the format that the extension names.

    Integers keep their depth. Floats stay floats where the format allows, as WAV does, and
    otherwise saturate at ±1. An existing file is replaced. The new one is as private as the
    files that it is `made_from`.
    """
    from unhiss.audio.writer import Writer

    samples, layout = as_samples(audio)
    exact = np.asarray(audio).T if layout.channels_first else np.asarray(audio)
    with Writer(path, rate, samples.shape[1], dtype=layout.dtype, made_from=made_from) as writer:
        writer.write(exact)
