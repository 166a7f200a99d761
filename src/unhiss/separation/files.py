"""Separating a file of any length."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from unhiss import audio
from unhiss.audio.formats import named_format
from unhiss.audio.streams import Progress
from unhiss.errors import AudioError, FileError
from unhiss.paths import PathLike, absolute, check_replaceable, make_folder
from unhiss.separation.counting import MAX_SOURCES
from unhiss.separation.method import Separator
from unhiss.separation.pipeline import Denoise, Pipeline
from unhiss.separation.turns import Turn, as_rttm
from unhiss.separation.wpe import Wpe
from unhiss.side_outputs import check_side_output, side_output


@dataclass(frozen=True)
class Separated:
    """The `paths` written, loudest talker first, and `notes` on what was left out or changed.

    `found` is the number of talkers counted, and `turns` says when those in `paths` spoke.
    """

    paths: list[Path]
    notes: list[str]
    found: int
    turns: list[Turn]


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
    rttm: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Separated:
    """Write each talker in `source` to `folder` as NAME.talker1.wav and so on, in bounded memory.

    Nothing appears until all is done. The result has the `paths` that were written, the number of
    talkers `found`, their `turns`, and `notes`. The other arguments are those of `separate`.

    Args:
        source: The path of an audio or video file, with a channel for each microphone.
        folder: Is made if it is missing.
        extension: Names the talkers' format, such as "flac" or "mp3".
        track: The sound track, counted from 1, or "all" to take each as further microphones.
        rttm: A file for who spoke when.
        overwrite: Whether files may be replaced.
        progress: Is called with the seconds done and, if they are known, in all.
    """
    from unhiss.audio.splitting import split

    stem, suffix = Path(source).stem, extension.removeprefix(".")
    names = [Path(folder) / f"{stem}.talker{n + 1}.{suffix}" for n in range(MAX_SOURCES)]
    with audio.Recording(source, track) as recording, ExitStack() as files:
        # What can be refused before the talkers are counted, is.
        named_format(names[0])
        check_replaceable(names[0], overwrite)
        if rttm is not None:
            check_side_output(rttm, overwrite)
        try:
            options = (sources, method, denoise, dereverb)
            pipeline = Pipeline(recording.blocks, recording.rate, recording.channels, *options)
            if rttm is not None:
                if absolute(rttm).parent == absolute(folder):
                    make_folder(Path(folder))
                claim = side_output(rttm, overwrite=overwrite, made_from=[recording.path])
                draft = files.enter_context(claim)
            paths = names[: pipeline.sources]
            changes = split(
                recording,
                pipeline.run(),
                pipeline.outputs,
                paths,
                pipeline.loudest,
                overwrite=overwrite,
                progress=progress,
            )
        except AudioError as error:
            raise FileError(f"{source}: {error}") from error
        turns = pipeline.turns()
        if rttm is not None:
            draft.write_bytes(as_rttm(turns, stem).encode())
    about = [*recording.notes, *pipeline.notes, *filter(None, [pipeline.count_warning])]
    stale = [f"{name}: is not from this run" for name in names[len(paths) :] if name.exists()]
    notes = [*(f"{source}: {note}" for note in about), *changes, *stale]
    return Separated(paths, notes, pipeline.found, turns)
