"""The little of Matroska that PyAV does not reach: a segment's length and a picture's shape."""

import zlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from unhiss.audio.demuxing import SharedFile

_SEGMENT, _TRACKS = b"\x18\x53\x80\x67", b"\x16\x54\xae\x6b"
_TRACK_ENTRY, _NAME, _VIDEO, _CRC, _VOID = b"\xae", b"\x53\x6e", b"\xe0", b"\xbf", b"\xec"
_PIXEL_WIDTH, _PIXEL_HEIGHT = b"\xb0", b"\xba"
_DISPLAY_WIDTH, _DISPLAY_HEIGHT, _DISPLAY_UNIT = b"\x54\xb0", b"\x54\xba", b"\x54\xb2"
_UNIT_IS_RATIO = 3
_HEAD_BYTES = 12

ROOM_IN_TITLE = " " * 80
"""Ends the title of a video track, to leave room for `set_aspect_ratios`."""


def segment_end(file: SharedFile) -> int | None:
    """Where the segment says that it ends, in bytes. A live recording does not say."""
    start = file.peek(0, 256).find(_SEGMENT)
    _, head, size = _head(file.peek(start, _HEAD_BYTES))
    is_unknown = size == 2 ** (7 * (head - len(_SEGMENT))) - 1
    return None if start < 0 or is_unknown else start + head + size


def set_aspect_ratios(path: Path, ratios: list[Fraction | None]) -> None:
    """Give each video track of a file that FFmpeg just wrote the shape of its pixels, if any.

    The muxer takes it from a field that PyAV cannot set.
    """
    with path.open("rb+") as file:
        start, name, size = 0, b"", 0
        while name != _TRACKS:
            start += 0 if name == _SEGMENT else size
            file.seek(start)
            name, head, size = _head(file.read(_HEAD_BYTES))
            start += head
        file.seek(start)
        tracks, coming = bytearray(file.read(size)), iter(ratios)
        for name, place, entry in _elements(bytes(tracks)):
            is_video = name == _TRACK_ENTRY and any(e[0] == _VIDEO for e in _elements(entry))
            if is_video and (ratio := next(coming)):
                tracks[place : place + len(entry)] = _with_ratio(entry, ratio)
        if tracks.startswith(_CRC):
            tracks[2:6] = zlib.crc32(tracks[6:]).to_bytes(4, "little")
        file.seek(start)
        file.write(tracks)


def _with_ratio(entry: bytes, ratio: Fraction) -> bytes:
    result = b""
    for name, _, body in _elements(entry):
        if name == _NAME:
            if title := body[: -len(ROOM_IN_TITLE)]:
                result += _element(name, title)
        elif name != _VOID:
            result += _element(name, _video_with_ratio(body, ratio) if name == _VIDEO else body)
    return result + _element(_VOID, bytes(len(entry) - len(result) - 9), width=8)


def _video_with_ratio(video: bytes, ratio: Fraction) -> bytes:
    fields = {name: body for name, _, body in _elements(video) if name != _DISPLAY_UNIT}
    width = int.from_bytes(fields[_PIXEL_WIDTH]) * ratio
    height = int.from_bytes(fields[_PIXEL_HEIGHT])
    if width.denominator > 1:
        fields[_DISPLAY_UNIT] = bytes([_UNIT_IS_RATIO])
        shown = (width / height).as_integer_ratio()
    else:
        shown = int(width), height
    fields[_DISPLAY_WIDTH], fields[_DISPLAY_HEIGHT] = (side.to_bytes(8) for side in shown)
    return b"".join(_element(name, body) for name, body in fields.items())


def _head(data: bytes) -> tuple[bytes, int, int]:
    """An element's name, the bytes up to its body, and the bytes of that."""
    data = data.ljust(20, b"\0")
    name = data[: 9 - data[0].bit_length()]
    width = 9 - data[len(name)].bit_length()
    size = int.from_bytes(data[len(name) :][:width]) & (2 ** (7 * width) - 1)
    return name, len(name) + width, size


def _elements(data: bytes) -> Iterator[tuple[bytes, int, bytes]]:
    """The name of each, where its body starts, and its body."""
    start = 0
    while start < len(data):
        name, head, size = _head(data[start : start + _HEAD_BYTES])
        yield name, start + head, data[start + head : start + head + size]
        start += head + size


def _element(name: bytes, body: bytes, width: int = 0) -> bytes:
    width = width or -(-(len(body) + 1).bit_length() // 7)
    return name + (2 ** (7 * width) + len(body)).to_bytes(width) + body
