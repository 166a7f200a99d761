"""Enhancing a file or a pipe of any length."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from unhiss import audio
from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.look_ahead import LookAhead
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
from unhiss.enhancement.pipeline import Pipeline
from unhiss.paths import PathLike

if TYPE_CHECKING:
    from unhiss.audio import Filter, Written


def enhance_file(
    source: PathLike | BinaryIO,
    target: PathLike | BinaryIO,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
    overwrite: bool = False,
    progress: Callable[[float, float | None], object] | None = None,
    raw: audio.RawPcm | None = None,
    threads: bool = True,
) -> "Written":
    """Write `source`, audio or video, to `target` with the noise taken out, in bounded memory.

    The options are those of `enhance`. `target` appears whole or not at all, and replaces a file
    only with `overwrite`. `progress` is given the seconds done and in all. The result has the
    `path` that was written, and `notes` on anything that could not be kept.

    From a pipe to a file object it writes as it reads, and so cannot look ahead. `raw` describes
    a source with no header. With `threads`, a long file is decoded, enhanced and encoded at once.
    """
    start = file_filter(source, find_method(method), max_reduction_db, noise, target, raw)
    return audio.rewrite(
        source, target, start, overwrite=overwrite, progress=progress, raw=raw, threads=threads
    )


def file_filter(
    source: PathLike | BinaryIO,
    method: Method,
    max_reduction_db: float | None,
    noise: Noise | None,
    target: PathLike | BinaryIO | None = None,
    raw: audio.RawPcm | None = None,
) -> "Callable[[int, int], Filter]":
    """What `audio.rewrite` needs to enhance `source`. From pipe to pipe, it is causal."""
    is_live = not isinstance(target, str | os.PathLike | None) and _is_pipe(source)

    def recording() -> Iterator[Floats]:
        with audio.Reader(source, raw=raw) as reader:
            yield from reader.blocks()

    def start(rate: int, channels: int) -> "Filter":
        can_reread = isinstance(source, str | os.PathLike) and not _is_pipe(source)
        sample = noise_samples(noise, rate, recording if can_reread else None)
        pipeline = Pipeline(method, rate, channels, max_reduction_db=max_reduction_db, noise=sample)
        return _Causal(pipeline) if is_live else LookAhead(pipeline)

    return start


class _Causal:
    """An `Enhancer`'s output without its lead-in: each sample as soon as its frames are whole."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def process(self, block: Floats) -> Floats:
        return self._pipeline.process(block.T).T

    def flush(self) -> Floats:
        return self._pipeline.flush().T


def _is_pipe(source: PathLike | BinaryIO) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.path.exists(source) and not Path(source).is_file()  # noqa: PTH110
    return not source.seekable()
