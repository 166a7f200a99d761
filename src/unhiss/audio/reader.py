"""Sound from a file or a pipe, block by block."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from unhiss.audio.container import ContainerSource
from unhiss.audio.formats import RawPcm
from unhiss.audio.pipe import PipeSource
from unhiss.dsp.samples import Floats
from unhiss.paths import PathLike, os_errors


class Reader:
    """The sound of an audio or video file, in bounded memory. Use it in a `with` block.

    `source` is a local path or a binary file object. One that cannot seek must hold PCM WAV,
    unless `raw` describes it. `rate` is in hertz; `seconds` is an estimate, or None.
    """

    def __init__(self, source: PathLike | BinaryIO, *, raw: RawPcm | None = None) -> None:
        self.name = name_of(source)
        self.source: ContainerSource | PipeSource
        with ExitStack() as cleanup, os_errors(self.name, "read"):
            if isinstance(source, str | os.PathLike):
                source = cleanup.enter_context(Path(source).open("rb"))
            if not raw and source.seekable() and source.tell() == 0:
                self.source = ContainerSource(source, self.name, cleanup)
            else:
                self.source = PipeSource(source, self.name, raw)
            self._cleanup = cleanup.pop_all()
        self.rate = self.source.sound.rate
        self.channels = self.source.sound.layout.nb_channels
        self.seconds = self.source.seconds

    def blocks(self) -> Iterator[Floats]:
        """Contiguous float32 `(samples, channels)`: about 32,768 samples, or what a pipe has.

        Raises `FileError` if any sound is missing, which may show only after the last block.
        """
        with os_errors(self.name, "read"):
            yield from self.source.blocks()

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


def name_of(file: PathLike | BinaryIO) -> str:
    """What messages call a file."""
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return name if isinstance(name, str) else "<pipe>"
