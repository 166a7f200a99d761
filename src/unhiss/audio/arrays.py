"""Whole files to and from arrays."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from unhiss.audio.formats import Input, Track
from unhiss.dsp.samples import Floats, as_samples
from unhiss.paths import PathLike, Sources


def read(path: Input, *, track: Track = None) -> tuple[Floats, int]:
    """The sound of an audio or video file as float32 (full scale ±1), and its rate in hertz.

    The shape is `(samples,)` for one channel and `(samples, channels)` for more. A file that is cut
    short or damaged raises `FileError`.

    Args:
        path: A local path, a file's bytes, or a file opened in binary mode.
        track: A sound track, counted from 1, or "all" for their channels side by side.
    """
    from unhiss.audio.reader import Reader

    with Reader(path, track=track) as reader:
        audio = np.concatenate([np.empty((0, reader.channels), np.float32), *reader.blocks()])
    return (audio[:, 0] if reader.channels == 1 else audio), reader.rate


def write(path: PathLike, audio: ArrayLike, rate: int, *, made_from: Sources = ()) -> None:
    """Write `audio` at `rate` hertz, atomically, in the format that the extension names.

    Integers keep their depth. Floats stay floats where the format allows, as WAV does, and
    otherwise peaks past ±1 are limited, with a warning.

    Args:
        path: An existing file is replaced.
        audio: `(samples,)`, `(samples, channels)` or `(channels, samples)`, float or integer PCM.
        rate: In hertz.
        made_from: Files that the sound came from. The new one is as private as they are.
    """
    from unhiss.audio.writer import Writer

    samples, layout = as_samples(audio)
    exact = np.asarray(audio).T if layout.channels_first else np.asarray(audio)
    with Writer(path, rate, samples.shape[1], dtype=layout.dtype, made_from=made_from) as writer:
        writer.write(exact)
    if writer.limited:
        warnings.warn(f"{path}: {writer.limited}", stacklevel=2)
