"""Separating a file of any length."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unhiss import audio
from unhiss.audio.formats import named_format
from unhiss.dsp.samples import Floats
from unhiss.errors import AudioError, FileError
from unhiss.paths import PathLike, check_replaceable, os_errors
from unhiss.separation.method import Separator
from unhiss.separation.pipeline import Denoise, Pipeline
from unhiss.separation.wpe import Wpe


@dataclass(frozen=True)
class Separated:
    """The `paths` written, loudest talker first, and `notes` on any channel left out."""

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
    overwrite: bool = False,
    progress: Callable[[float, float | None], object] = lambda done, total: None,
) -> Separated:
    """Write each talker in `source` to `folder` as NAME.talker1.wav and so on, in bounded memory.

    The options are those of `separate`; `extension` names the format. Nothing appears until all
    is done, and files are replaced only with `overwrite`. `progress` is given the seconds done
    and in all.
    """

    def recording() -> Iterator[Floats]:
        with audio.Reader(source) as reader:
            yield from (block.T for block in reader.blocks())

    if Path(source).is_fifo():
        raise FileError(f"{source}: is a pipe, which cannot be read twice; save it to a file first")
    with audio.Reader(source) as reader:
        rate, seconds = reader.rate, reader.seconds
        dtype = np.int16 if reader.source.sound.depth in ("s8", "s16") else np.float32
    try:
        pipeline = Pipeline(rate, reader.channels, sources, method, denoise, dereverb)
        stem, suffix = Path(source).stem, extension.removeprefix(".")
        paths = [Path(folder) / f"{stem}.talker{n + 1}.{suffix}" for n in range(pipeline.sources)]
        _make_way(paths, overwrite)
        # Who is loudest is known only at the end, so the names are given then.
        with (
            os_errors(folder, "written"),
            tempfile.TemporaryDirectory(".part", ".unhiss-", folder) as scratch,
        ):
            drafts = [Path(scratch) / f"{n}.{suffix}" for n in range(pipeline.outputs)]
            with ExitStack() as files:
                writers = [
                    files.enter_context(audio.Writer(draft, rate, 1, dtype=dtype))
                    for draft in drafts
                ]
                done = 0
                for block in pipeline.run(recording):
                    for writer, talker in zip(writers, block, strict=True):
                        writer.write(talker)
                    done += block.shape[1]
                    progress(done / rate, seconds)
            with ExitStack() as files:
                for path, output in zip(paths, pipeline.loudest(), strict=True):
                    partial = files.enter_context(
                        audio.atomic(path, overwrite=overwrite, made_from=[source])
                    )
                    shutil.copymode(partial, drafts[output])  # a private file stays private
                    shutil.move(drafts[output], partial)
    except AudioError as error:
        raise FileError(f"{source}: {error}") from error
    return Separated(paths, [f"{source}: {note}" for note in pipeline.notes])


def _make_way(paths: list[Path], overwrite: bool) -> None:
    for path in paths:
        named_format(path)
        check_replaceable(path, overwrite)
    folder = paths[0].parent
    if folder.is_file():
        raise FileError(f"{folder}: is a file; name a folder for the talkers")
    with os_errors(folder, "made"):
        folder.mkdir(parents=True, exist_ok=True)
