"""Enhancing a file of any length."""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, BinaryIO

from unhiss import audio
from unhiss.audio.files import PathLike
from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.look_ahead import LookAhead
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
from unhiss.enhancement.pipeline import Pipeline

if TYPE_CHECKING:
    from unhiss.audio import Written


def enhance_file(
    source: PathLike | BinaryIO,
    target: PathLike | BinaryIO,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
    overwrite: bool = False,
    progress: Callable[[float, float | None], object] | None = None,
) -> "Written":
    """Write `source`, audio or video, to `target` with the noise taken out, in bounded memory.

    The options are those of `enhance`. `target` appears whole or not at all, and replaces a file
    only with `overwrite`. `progress` is given the seconds done and in all. The result has the
    `path` that was written, and `notes` on anything that could not be kept.
    """
    chosen = find_method(method)

    def recording() -> Iterator[Floats]:
        with audio.Reader(source) as reader:
            yield from reader.blocks()

    def start(rate: int, channels: int) -> LookAhead:
        can_reread = isinstance(source, str | os.PathLike)
        sample = noise_samples(noise, rate, recording if can_reread else None)
        return LookAhead(
            Pipeline(chosen, rate, channels, max_reduction_db=max_reduction_db, noise=sample)
        )

    return audio.rewrite(source, target, start, overwrite=overwrite, progress=progress)
