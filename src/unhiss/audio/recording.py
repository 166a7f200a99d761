"""Sound that is read more than once."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Self

from unhiss.audio.formats import Track
from unhiss.audio.reader import Reader
from unhiss.audio.tags import tags_of
from unhiss.dsp.samples import Floats
from unhiss.paths import PathLike, atomic, os_errors


@contextmanager
def saved(pipe: BinaryIO, name: str) -> Iterator[Path]:
    """All that `pipe` gives, in a temporary file."""
    with tempfile.TemporaryDirectory() as folder:
        with atomic(Path(folder, name), made_from=[pipe]) as partial, partial.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield Path(folder, name)


class Recording:
    """A file, or a pipe that is saved as one, at `path`. Use it in a `with` block."""

    def __init__(self, source: PathLike, track: Track = None) -> None:
        self.path, self._track = Path(source), track
        with ExitStack() as cleanup, os_errors(source, "read"):
            if self.path.is_fifo():
                with self.path.open("rb") as pipe:
                    self.path = cleanup.enter_context(saved(pipe, self.path.name))
            with Reader(self.path, track=track) as reader:
                self.rate, self.channels = reader.rate, reader.channels
                self.seconds, self.sound, self.notes = reader.seconds, reader.sound, reader.notes
                self.tags = tags_of(reader.source)
            self._cleanup = cleanup.pop_all()

    def blocks(self) -> Iterator[Floats]:
        """From the start, at each call."""
        with Reader(self.path, track=self._track) as reader:
            yield from reader.blocks()
            self.notes = reader.notes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()
