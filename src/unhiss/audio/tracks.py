"""A look at a file's sound tracks, before one is read."""

from pathlib import Path
from typing import NamedTuple

from unhiss.audio.formats import Track


class Tracks(NamedTuple):
    """How many there are, and the note that says which is taken if none is chosen."""

    total: int
    notes: tuple[str, ...]


def tracks_of(path: Path) -> Tracks:
    from unhiss.audio.reader import Reader

    if not path.is_file():  # a pipe has one, and cannot be looked at and then read
        return Tracks(1, ())
    with Reader(path) as reader:
        return Tracks(reader.tracks, tuple(reader.notes))


def if_several(path: Path, track: Track) -> Track:
    """`track`, unless `path` has only one, as the reference for a video's sound may have."""
    return track if track and tracks_of(path).total > 1 else None
