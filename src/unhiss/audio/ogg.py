"""Ogg pages (RFC 3533), for what FFmpeg does not tell: where streams are chained, or damaged."""

import itertools
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from unhiss.audio.demuxing import SharedFile

_CAPTURE = b"OggS\0"
_HEADER = struct.Struct("<5xBqIIIB")
_BEGINS_STREAM = 2
_SEARCH_BYTES = 4096
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Page(NamedTuple):
    start: int
    end: int  # past the end of the file, if the page is torn
    begins_stream: bool
    granule: int
    serial: int
    number: int


def links(file: SharedFile) -> list[range]:
    """The bytes of each stream, or group of streams, in a chain of them. Most files are one."""
    starts = [
        page.start
        for before, page in itertools.pairwise(_pages(file))
        if page.begins_stream and not before.begins_stream
    ]
    return list(itertools.starmap(range, itertools.pairwise([0, *starts, file.size])))


def is_whole(file: SharedFile) -> bool:
    """Whether no page is torn, altered or missing.

    Healthy voice messages often lack the last page's flag, and a broadcast that was tuned in to
    skips from its headers to a later page, so neither counts.
    """
    expected: dict[int, int] = {}
    begun = set()
    for page in _pages(file):
        data = file.peek(page.start, page.end - page.start)
        if page.end > file.size or checksum(data) != data[22:26]:
            return False
        if page.begins_stream:
            expected.pop(page.serial, None)
            begun.add(page.serial)
        step = page.number - expected.get(page.serial, page.number)
        if page.serial not in begun or step not in (0, -1):  # a number may be repeated
            return False
        if page.granule > 0 or page.serial in expected:
            expected[page.serial] = page.number + 1
    return True


def checksum(page: bytes) -> bytes:
    """Ogg's CRC is zlib's with the bits in the other order, and nothing inverted."""
    blanked = page[:22] + bytes(4) + page[26:]
    crc = zlib.crc32(blanked.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return crc.to_bytes(4).translate(_REVERSED_BITS)


def _pages(file: SharedFile) -> Iterator[Page]:
    start = 0
    while start < file.size:
        head = file.peek(start, _HEADER.size + 255)
        if not _CAPTURE.startswith(head[: len(_CAPTURE)]):  # a tag, or junk
            found = file.peek(start, _SEARCH_BYTES + len(_CAPTURE)).find(_CAPTURE)
            start += found if found > 0 else _SEARCH_BYTES
            continue
        flags, granule, serial, number, _, segments = _HEADER.unpack_from(head.ljust(27, b"\0"))
        end = start + _HEADER.size + segments + sum(head[_HEADER.size :][:segments])
        yield Page(start, end, bool(flags & _BEGINS_STREAM), granule, serial, number)
        start = end
