"""Enhancing a file or a pipe of any length."""

from collections.abc import Iterable
from typing import BinaryIO

from unhiss import audio
from unhiss.audio.streams import Progress
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.cleaning import Cleaning, Enhanced
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise
from unhiss.enhancement.options import Options
from unhiss.paths import PathLike
from unhiss.production.keeping import check_stretches


def enhance_file(
    source: PathLike | BinaryIO,
    target: PathLike | BinaryIO,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
    dereverb: bool | None = None,
    link: bool = False,
    dehum: bool = True,
    keep: Iterable[tuple[float, float]] | None = None,
    declip: bool = False,
    level: bool = False,
    loudness: float | None = None,
    track: audio.Track = None,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    raw: audio.RawPcm | None = None,
) -> Enhanced:
    """Write `source`, audio or video, to `target` with the noise taken out, in bounded memory.

    The result has the `path` that was written, `notes` on anything that could not be kept, and
    `warnings` of clipping and of lost speech. From a pipe to a file object it writes as it reads,
    and so cannot look ahead; but `level` and `loudness` wait for the pipe's end. The other
    arguments are those of `enhance`.

    Args:
        source: A path, or a file opened in binary mode.
        target: The same. A path appears whole or not at all, in the format of its extension.
        track: The sound track to clean, counted from 1, or "all".
        overwrite: Whether `target` may replace a file.
        progress: Is called with the seconds done and, if they are known, in all.
        raw: The rate, channels and sample format of a source with no header.
    """
    options = Options(
        method=find_method(method),
        max_reduction_db=max_reduction_db,
        noise=noise,
        dereverb=dereverb,
        link=link,
        dehum=dehum,
        keep=check_stretches(keep),
        declip=declip,
        level=level,
        loudness=loudness,
    )
    cleaning = Cleaning(source, options, track, jobs, raw)
    return cleaning.write(target, overwrite=overwrite, progress=progress)
