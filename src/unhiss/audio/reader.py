"""Sound from a file or a pipe, block by block."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

import av
import numpy as np

from unhiss.audio.formats import Input, RawPcm, Track, check_track_choice
from unhiss.audio.opening import open_file, open_pipe
from unhiss.audio.resampling import resampled
from unhiss.audio.source import Source, check_limits
from unhiss.audio.streams import side_by_side
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.paths import can_seek, os_errors

_DEPTHS = ("s8", "s16", "s24", "s32", "f32", "f64")


class Reader:
    """The sound of an audio or video file, in bounded memory. Use it in a `with` block.

    `source` is a local path, a file's bytes or a binary file object. One that cannot seek must
    hold PCM WAV, unless `raw` describes it. `track` is one of the file's `tracks`, counted from
    1, or "all" for their channels side by side. `rate` is in hertz; `seconds` is an estimate,
    or None.
    """

    def __init__(self, source: Input, *, raw: RawPcm | None = None, track: Track = None) -> None:
        self.name, self._track = name_of(source), check_track_choice(track)
        with ExitStack() as cleanup, os_errors(self.name, "read"):
            file = _as_file(source, cleanup)
            self.is_pipe = bool(raw) or not can_seek(file) or file.tell() != 0
            if self.is_pipe:
                self.sources = [open_pipe(file, self.name, raw, self._track, cleanup)]
            else:
                self.sources = open_file(file, self.name, self._track, cleanup)
            sounds = [source.sound for source in self.sources]
            self.rate = max(sound.rate for sound in sounds)
            self.channels = sum(sound.layout.nb_channels for sound in sounds)
            check_limits(self.name, self.rate, self.channels)
            self._cleanup = cleanup.pop_all()
        self.source, self.sound = self.sources[0], sounds[0]
        if sounds[1:]:
            deepest = max(sounds, key=lambda sound: _DEPTHS.index(sound.depth))
            layout = av.AudioLayout(f"{self.channels} channels")
            self.sound = replace(deepest, rate=self.rate, layout=layout)
        self.seconds = max((s.seconds for s in self.sources), key=lambda seconds: seconds or 0)
        demuxer = self.source.demuxer
        indices = [s.index for s in demuxer.container.streams.audio] if demuxer else [0]
        self.tracks = len(indices)
        self._taken = indices.index(self.source.stream.index) + 1 if self.source.stream else 1

    @property
    def notes(self) -> list[str]:
        """Sentences on which track was taken and, once it is read, on what was made of it."""
        notes = [note for source in self.sources for note in source.notes]
        if self._track is None and self.tracks > 1:
            way = "choose with --track N, or --track all"
            notes.insert(0, f"Took sound track {self._taken} of {self.tracks}; {way}.")
        return notes

    def blocks(self) -> Iterator[Floats]:
        """Contiguous float32 `(samples, channels)`: about 32,768 samples, or what a pipe has.

        Raises `FileError` if any sound is missing, which may show only after the last block.
        """
        return self.together([self.blocks_of(source) for source in self.sources])

    def blocks_of(self, source: Source) -> Iterator[Floats]:
        with os_errors(self.name, "read"):
            yield from source.blocks()

    def together(self, tracks: Sequence[Iterable[Floats]]) -> Iterator[Floats]:
        """A stream for each of `sources` as one, of `channels` at `rate`."""
        if len(tracks) == 1:
            return iter(tracks[0])
        channels = [source.sound.layout.nb_channels for source in self.sources]
        at_one_rate = [
            resampled(blocks, source.sound.rate, self.rate, count)
            for blocks, source, count in zip(tracks, self.sources, channels, strict=True)
        ]
        return side_by_side(at_one_rate, channels)

    def opening(self, seconds: float) -> Iterator[Floats]:
        """At least one block, up to `seconds` in all. What lies beyond is not decoded."""
        yield np.zeros((0, self.channels), np.float32)
        wanted = round(seconds * self.rate)
        for block in self.blocks():
            yield block[:wanted]
            if (wanted := wanted - len(block)) <= 0:
                return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()


def name_of(file: Input) -> str:
    """What messages call a file."""
    if isinstance(file, bytes | bytearray | memoryview):
        return "<bytes>"
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return name if isinstance(name, str) else "<pipe>"


def _as_file(source: Input, cleanup: ExitStack) -> BinaryIO:
    if isinstance(source, str | os.PathLike):
        return cleanup.enter_context(Path(source).open("rb"))
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, io.TextIOBase) or not hasattr(source, "seekable"):
        raise FileError(
            f"<{type(source).__name__}>: cannot be read as sound; "
            "give a path, a file's bytes, or a file opened in binary mode"
        )
    return source
