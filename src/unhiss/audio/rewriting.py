"""Passing a file's sound through a filter, and keeping everything else about it."""

import os
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, Protocol

from unhiss.audio.companions import Companions
from unhiss.audio.container import ContainerSource
from unhiss.audio.encoder import Encoder, Output, open_output, write_errors
from unhiss.audio.encoding import Encoding, choose_encoding
from unhiss.audio.formats import (
    FORMATS,
    MEDIA_EXTENSIONS,
    READ_ONLY,
    WAV,
    Format,
    RawPcm,
    named_format,
)
from unhiss.audio.reader import Reader, name_of
from unhiss.audio.relay import HandOver, in_turn, relay
from unhiss.audio.source import Sound
from unhiss.cores import usable_cores
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.paths import PathLike, atomic, os_errors

_SECONDS_WORTH_THREADS = 20


class Filter(Protocol):
    """Works on float32 `(samples, channels)`. It may hold samples back, but returns them all."""

    def process(self, block: Floats, /) -> Floats: ...

    def flush(self) -> Floats: ...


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
    overwrite: bool = False,
    progress: Callable[[float, float | None], object] | None = None,
    raw: RawPcm | None = None,
    threads: bool = False,
    before_naming: Callable[[Path], object] | None = None,
) -> Written:
    """Write `source` to `target` with its sound passed through `make_filter(rate, channels)`.

    All else is kept, unless the extension of `target` asks for another format. A path is written
    atomically; a file object gets WAV as it is made. `raw` describes a source with no header,
    and a file object then gets the same. `progress` is given the seconds done and in all.

    With `threads`, a long file's filter and encoder each run on a thread of their own.
    `before_naming` is shown the finished file while it is still hidden.
    """
    with ExitStack() as cleanup:
        reader = cleanup.enter_context(Reader(source, raw=raw))
        name, path, notes = name_of(target), None, []
        sink: Path | BinaryIO
        if isinstance(target, str | os.PathLike):
            path, form = _destination(reader, Path(target), raw)
            name = str(path)
            if path != Path(target):
                notes.append(f"That format cannot be written, so the result is {path.name}.")
            if not overwrite and _same_file(source, path):
                raise FileError(
                    f"{path}: is the input; choose another name, or lose it with --overwrite"
                )
            sink = cleanup.enter_context(atomic(path, overwrite=overwrite, made_from=[source]))
            cleanup.callback(reader.__exit__)  # Windows cannot replace a file that is open
        else:
            sink, form = target, raw.format if raw else WAV
            cleanup.enter_context(os_errors(name, "written"))

        is_long = (reader.seconds or 0) > _SECONDS_WORTH_THREADS
        overlap = threads and is_long and isinstance(sink, Path) and usable_cores() > 1
        with (
            open_output(sink, name, form) as output,
            relay(lambda: write_errors(name)) if overlap else nullcontext(in_turn) as hand_over,
        ):
            encoder, companions = _prepare(reader, output, name, notes, hand_over)
            sound_filter, done = make_filter(reader.rate, reader.channels), 0
            for block in reader.blocks():
                hand_over(partial(sound_filter.process, block), encoder.write, block.nbytes)
                done += len(block)
                if progress:
                    seconds = done / reader.rate
                    progress(seconds, reader.seconds and max(reader.seconds, seconds))
            hand_over(sound_filter.flush, encoder.write, 0)
            hand_over(lambda: encoder, Encoder.finish, 0)
        if companions and isinstance(sink, Path) and done:
            companions.note_lost_tags(sink)
        if before_naming and isinstance(sink, Path):
            before_naming(sink)
        return Written(path, (*notes, *(companions.notes if companions else ())))


def output_path(source: PathLike, target: PathLike) -> Path:
    """The path that `rewrite` would write. `source` is opened only if the name does not tell."""
    if Path(target).suffix.lower() in MEDIA_EXTENSIONS:
        return _writable(Path(target))
    with Reader(source) as reader:
        return _destination(reader, Path(target), None)[0]


def _writable(target: Path) -> Path:
    nearest = READ_ONLY.get(target.suffix.lower())
    return target.with_suffix(nearest[1]) if nearest else target


def _destination(reader: Reader, target: Path, raw: RawPcm | None) -> tuple[Path, Format]:
    target = _writable(target)
    plainly_named = Path(reader.name).suffix.lower() in MEDIA_EXTENSIONS
    if target.suffix.lower() in FORMATS or (target.suffix and plainly_named):
        return target, named_format(target)
    if raw:
        return target, raw.format
    demuxer = reader.source.sound.demuxer
    if own := [form for form in FORMATS.values() if form.demuxer == demuxer]:
        return target, own[0]
    nearest = dict(READ_ONLY.values()).get(demuxer, ".wav")
    return target.with_name(target.name + nearest), FORMATS[nearest]


def _same_file(source: PathLike | BinaryIO, target: Path) -> bool:
    with os_errors(target, "written"):
        return isinstance(source, str | os.PathLike) and target.exists() and target.samefile(source)


def _prepare(
    reader: Reader, output: Output, name: str, notes: list[str], hand_over: HandOver
) -> tuple[Encoder, Companions | None]:
    source, form = reader.source, output.form
    if not isinstance(source, ContainerSource):
        encoding = choose_encoding(source.sound, form)
        notes += _changes(source.sound, encoding, form)
        return Encoder(output, name, encoding, reader.rate), None
    encoding = choose_encoding(source.sound, form, source.bit_rate)
    notes += _changes(source.sound, encoding, form)
    companions = Companions(source, output, name, hand_over)
    companions.add_before_sound()
    encoder = Encoder(output, name, encoding, reader.rate)
    companions.add_after_sound(encoder.stream)
    if form.timed and companions.any_timed:
        encoder.jumps = source.decoding.jumps
    return encoder, companions


def _changes(sound: Sound, encoding: Encoding, form: Format) -> list[str]:
    """Sentences on the changes that the user did not ask for."""
    codec, notes = encoding.codec.canonical_name, []
    if codec != sound.codec and sound.demuxer == form.demuxer:
        notes.append(f"The sound is now {codec}, as {sound.codec} cannot be written there.")
    if encoding.rate != sound.rate:
        notes.append(f"Resampled from {sound.rate} to {encoding.rate} Hz, as {codec} requires.")
    return notes
