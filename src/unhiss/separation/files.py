"""Separating a file of any length."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from unhiss import audio
from unhiss.errors import AudioError, FileError
from unhiss.paths import PathLike
from unhiss.separation.method import Separator
from unhiss.separation.pipeline import Denoise, Pipeline
from unhiss.separation.wpe import Wpe


@dataclass(frozen=True)
class Separated:
    """The `paths` written, loudest talker first, and `notes` on what was left out or changed."""

    paths: list[Path]
    notes: list[str]


def separate_file(
    source: PathLike,
    folder: PathLike,
    *,
    sources: int | None = None,
    method: str | Separator = "auto",
    denoise: Denoise = "after",
    dereverb: bool | Wpe = False,
    extension: str = "wav",
    track: audio.Track = None,
    overwrite: bool = False,
    progress: Callable[[float, float | None], object] = lambda done, total: None,
) -> Separated:
    """Write each talker in `source` to `folder` as NAME.talker1.wav and so on, in bounded memory.

    The options are those of `separate`; `extension` names the format. `track` is the sound track,
    counted from 1, or "all" to take each as further microphones. Nothing appears until all is
    done, and files are replaced only with `overwrite`. `progress` is given the seconds done and
    in all.
    """
    from unhiss.audio.splitting import split

    with audio.Recording(source, track) as recording:
        try:
            pipeline = Pipeline(
                recording.rate, recording.channels, sources, method, denoise, dereverb
            )
            stem, suffix = Path(source).stem, extension.removeprefix(".")
            numbers = range(1, pipeline.sources + 1)
            paths = [Path(folder) / f"{stem}.talker{number}.{suffix}" for number in numbers]
            talkers = pipeline.run(lambda: (block.T for block in recording.blocks()))
            notes = split(
                recording,
                (block.T for block in talkers),
                pipeline.outputs,
                paths,
                pipeline.loudest,
                overwrite=overwrite,
                progress=progress,
            )
        except AudioError as error:
            raise FileError(f"{source}: {error}") from error
    return Separated(paths, [f"{source}: {n}" for n in recording.notes + pipeline.notes] + notes)
