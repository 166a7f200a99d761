"""The chunks of WAV and AIFF files: reading them, and giving an output those that still hold."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

ByteOrder = Literal["little", "big"]

_NAME = re.compile(rb"[\w(][ -~]{3}")
_MOST_BYTES = 64 << 20  # of all chunks together, as they are held in memory
_BYTES_A_CHUNK = 128  # for its objects
_COMMENT_OVERHEAD = 21  # what FFmpeg adds to a comment: LIST, INFO, ICMT, two sizes and a NUL
_FILLER = {b"JUNK", b"junk", b"PAD ", b"FLLR", b"filr"}
# The muxer writes these anew.
_STRUCTURE = {b"fmt ", b"fact", b"ds64", b"data", b"COMM", b"SSND", b"FVER", b"CHAN", b"wave"}
# Peaks, overviews, checksums and signatures of the old samples.
_STALE = {b"PEAK", b"levl", b"ovwf", b"DGDA", b"MD5 ", b"hash", b"C2PA"}
AIFF_TAGS = {b"NAME", b"AUTH", b"(c) ", b"ANNO", b"ID3 "}
WAV_TAGS = {b"LIST", b"id3 ", b"ID3 ", b"bext", b"cue "}
"""The chunks that FFmpeg turns into tags, chapters and cover art."""


class Chunk(NamedTuple):
    name: bytes
    body: bytes

    def packed(self, order: ByteOrder = "little") -> bytes:
        size = len(self.body)
        return self.name + size.to_bytes(4, order) + self.body + bytes(size % 2)


@dataclass
class Chunks:
    """Those before and after the sound, and the names of any that could not be held."""

    order: ByteOrder
    before: list[Chunk] = field(default_factory=list)
    after: list[Chunk] = field(default_factory=list)
    lost: set[bytes] = field(default_factory=set)
    _room: int = _MOST_BYTES

    def read_before(self, file: BinaryIO, sound: bytes) -> int | None:
        """Read up to the body of the chunk named `sound`, and give its size. Never seeks."""
        return self._read(file, self.before, b"", sound)

    def read_after(self, file: BinaryIO, already_read: bytes = b"") -> None:
        self._read(file, self.after, already_read, None)

    def first(self, name: bytes) -> bytes:
        return next((chunk.body for chunk in self.before if chunk.name == name), b"")

    def _read(
        self, file: BinaryIO, found: list[Chunk], pending: bytes, until: bytes | None
    ) -> int | None:
        def take(count: int) -> bytes:
            nonlocal pending
            data, pending = pending[:count], pending[count:]
            return data + read_exactly(file, count - len(data))

        is_odd = until is None
        while len(head := take(8)) == 8:
            # An odd size calls for a byte of padding, which some programs leave out.
            if is_odd and not _NAME.fullmatch(head[:4]):
                head = head[1:] + take(1)
            if len(head) < 8 or not _NAME.fullmatch(name := head[:4]):
                break
            size = int.from_bytes(head[4:], self.order)
            if name == until:
                return size
            is_odd = bool(size % 2)
            if name not in _FILLER and size + _BYTES_A_CHUNK <= self._room:
                self._room -= size + _BYTES_A_CHUNK
                if len(body := take(size)) == size:
                    found.append(Chunk(name, body))
                continue
            while size and (skipped := take(min(size, 2**16))):
                size -= len(skipped)
            if not size and name not in _FILLER and len(self.lost) < 10:
                self.lost.add(name)
        return None


def still_true(chunks: Iterable[Chunk]) -> list[Chunk]:
    return [c for c in chunks if c.name not in _STRUCTURE and c.name not in _STALE]


def room_for(chunks: list[Chunk]) -> tuple[str, bytes]:
    """A comment, and `chunks` in as many bytes as FFmpeg takes for it in a WAV header.

    FFmpeg cannot be handed chunks, so it is made to leave room for `fill_room`.
    """
    packed = b"".join(chunk.packed() for chunk in chunks)
    if len(packed) <= _COMMENT_OVERHEAD:
        packed += Chunk(b"JUNK", bytes(6)).packed()
    return " " * (len(packed) - _COMMENT_OVERHEAD), packed


def fill_room(file: BinaryIO, packed: bytes) -> None:
    file.seek(0)
    file.seek(file.read(4096).index(b"LIST" + (len(packed) - 8).to_bytes(4, "little") + b"INFO"))
    file.write(packed)


def append(path: Path, chunks: list[Chunk]) -> None:
    """Add `chunks` to the end of a finished WAV or AIFF file."""
    with path.open("rb+") as file:
        kind = file.read(4)
        order: ByteOrder = "big" if kind == b"FORM" else "little"
        file.write(bytes(file.seek(0, os.SEEK_END) % 2))
        file.writelines(chunk.packed(order) for chunk in chunks)
        size = file.tell() - 8
        place, width = (20, 8) if kind == b"RF64" else (4, 4)
        file.seek(place)
        file.write(min(size, 256**width - 1).to_bytes(width, order))


def read_exactly(file: BinaryIO, count: int) -> bytes:
    """`count` bytes, or fewer at the end: an unbuffered pipe may give them in pieces."""
    parts = []
    while count > 0 and (more := file.read(count)):
        parts.append(more)
        count -= len(more)
    return b"".join(parts)
