"""Enhancing a file or a pipe of any length."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from unhiss import audio
from unhiss.audio.formats import each_track
from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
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
    dereverb: bool | None = None,
    link: bool = False,
    track: audio.Track = None,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: Callable[[float, float | None], object] | None = None,
    raw: audio.RawPcm | None = None,
) -> "Written":
    """Write `source`, audio or video, to `target` with the noise taken out, in bounded memory.

    The options are those of `enhance`. `track` is the sound track to clean, counted from 1, or
    "all". `target` appears whole or not at all, and replaces a file only with `overwrite`.
    `progress` is given the seconds done and in all. The result has the `path` that was written,
    and `notes` on anything that could not be kept.

    From a pipe to a file object it writes as it reads, and so cannot look ahead. `raw` describes
    a source with no header.
    """
    chosen = find_method(method)
    start = file_filter(
        source, chosen, max_reduction_db, noise, dereverb, link, jobs, target, raw, track
    )
    return audio.rewrite(
        source,
        target,
        start,
        track=track,
        overwrite=overwrite,
        progress=progress,
        raw=raw,
        threads=jobs != 1,
    )


def file_filter(
    source: PathLike | BinaryIO,
    method: Method,
    max_reduction_db: float | None,
    noise: Noise | None,
    dereverb: bool | None,
    link: bool,
    jobs: int | None = None,
    target: PathLike | BinaryIO | None = None,
    raw: audio.RawPcm | None = None,
    track: audio.Track = None,
) -> "Callable[[int, int], Filter]":
    """What `audio.rewrite` needs to enhance `source`. From pipe to pipe, it is causal."""
    is_live = not isinstance(target, str | os.PathLike | None) and _is_pipe(source)
    tracks = each_track(track)

    def blocks_of(track: audio.Track) -> Iterator[Floats]:
        with audio.Reader(source, raw=raw, track=track) as reader:
            yield from reader.blocks()

    def start(rate: int, channels: int) -> "Filter":
        can_reread = isinstance(source, str | os.PathLike) and not _is_pipe(source)
        recording = partial(blocks_of, next(tracks))
        sample = noise_samples(noise, rate, recording if can_reread else None)
        denoiser = Denoiser(method, rate, channels, max_reduction_db, sample, dereverb, link)
        return denoiser.for_stream() if is_live else denoiser.for_recording(jobs)

    return start


def _is_pipe(source: PathLike | BinaryIO) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.path.exists(source) and not Path(source).is_file()  # noqa: PTH110
    return not source.seekable()
