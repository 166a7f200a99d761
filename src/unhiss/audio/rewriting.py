"""Passing a file's sound through a filter, and keeping everything else about it."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from numpy.typing import DTypeLike

from unhiss.audio.assembly import Assembly
from unhiss.audio.destination import destination
from unhiss.audio.formats import WAV, RawPcm, Track
from unhiss.audio.output import open_output
from unhiss.audio.reader import Reader, name_of
from unhiss.audio.streams import Progress, filtered, filtered_on_threads, reported
from unhiss.cores import usable_cores
from unhiss.dsp.processors import Filter
from unhiss.errors import FileError
from unhiss.paths import PathLike, Sources, atomic, os_errors

_SECONDS_WORTH_THREADS = 20


@dataclass(frozen=True)
class Written:
    """Where the result went (None for a pipe), and sentences on what could not be kept."""

    path: Path | None
    notes: tuple[str, ...] = ()


def rewrite(
    source: PathLike | BinaryIO,
    target: PathLike | BinaryIO,
    make_filter: Callable[[int, int], Filter],
    *,
    track: Track = None,
    dtype: DTypeLike | None = None,
    overwrite: bool = False,
    made_from: Sources = (),
    progress: Progress | None = None,
    raw: RawPcm | None = None,
    threads: bool = False,
    before_naming: Callable[[Path], object] | None = None,
) -> Written:
    """Write `source` to `target` with its sound passed through `make_filter(rate, channels)`.

    All else is kept, unless the extension of `target` asks for another format, or `dtype` for
    another depth. `track` is the sound track, counted from 1; with "all", a filter is made for
    each, in their order. A path is written atomically, and is as private as `source` and any
    other files that it is `made_from`. A file object gets WAV as it is made. `raw` describes a
    source with no header, and a file object then gets the same. `progress` is given the seconds
    done and in all.

    With `threads`, a long file's decoder and filter each run on a thread of their own.
    `before_naming` is shown the finished file while it is still hidden.
    """
    with ExitStack() as cleanup:
        reader = cleanup.enter_context(Reader(source, raw=raw, track=track))
        name, path, notes = name_of(target), None, []
        sink: Path | BinaryIO
        if isinstance(target, str | os.PathLike):
            path, form = destination(reader, Path(target), raw)
            name = str(path)
            if path != Path(target):
                notes.append(f"That format cannot be written, so the result is {path.name}.")
            if not overwrite and _same_file(source, path):
                raise FileError(
                    f"{path}: is the input; choose another name, or lose it with --overwrite"
                )
            sources = [source, *made_from]
            sink = cleanup.enter_context(atomic(path, overwrite=overwrite, made_from=sources))
            cleanup.callback(reader.__exit__)  # Windows cannot replace a file that is open
        else:
            sink, form = target, raw.format if raw else WAV
            cleanup.enter_context(os_errors(name, "written"))

        is_long = (reader.seconds or 0) > _SECONDS_WORTH_THREADS
        overlap = threads and is_long and path and not reader.is_pipe and usable_cores() > 1
        with open_output(sink, name, form) as output, ExitStack() as working:
            assembly, tracks = Assembly(reader, output, dtype), []
            for one in reader.sources:
                blocks = reader.blocks_of(one)
                sound_filter = make_filter(one.sound.rate, one.sound.layout.nb_channels)
                tracks.append(
                    working.enter_context(filtered_on_threads(blocks, sound_filter))
                    if overlap
                    else filtered(blocks, sound_filter)
                )
            tracks[0] = reported(tracks[0], reader.source.sound.rate, reader.seconds, progress)
            output.mux(working.enter_context(closing(assembly.packets(tracks))))
        notes += [*reader.notes, *assembly.finish()]
        if before_naming and isinstance(sink, Path):
            before_naming(sink)
        return Written(path, tuple(notes))


def _same_file(source: PathLike | BinaryIO, target: Path) -> bool:
    with os_errors(target, "written"):
        return isinstance(source, str | os.PathLike) and target.exists() and target.samefile(source)
