"""WAV headers, for what FFmpeg does not tell: whether the stated length can be believed."""

import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

_SAMPLE_FORMATS = {
    (1, 1): "u8",
    (1, 2): "s16le",
    (1, 3): "s24le",
    (1, 4): "s32le",
    (3, 4): "f32le",
    (3, 8): "f64le",
    (6, 1): "alaw",
    (7, 1): "mulaw",
}
_EXTENSIBLE = 0xFFFE
_TRAILER = re.compile(rb"\0?([A-Za-z_][\w ]{3}...[\0-\3]|TAG|ID3[\2-\4]|APETAGEX)", re.DOTALL)
TRAILER_BYTES = 9


@dataclass(frozen=True)
class WavHeader:
    rate: int
    channels: int
    bytes_per_second: int
    block_align: int
    sample_format: str | None  # None unless PCM
    data_bytes: int

    @property
    def open_ended(self) -> bool:
        """Whether the size is a stand-in: programs that stream write about 2³¹ or 2³² bytes."""
        return any(-(2**16) <= self.data_bytes - limit <= 64 for limit in (2**31, 2**32, 2**63))


def is_trailer(after_data: bytes) -> bool:
    """Whether what follows the stated end of the sound is a chunk or a tag, not more sound."""
    return _TRAILER.match(after_data) is not None


def read_wav_header(file: BinaryIO) -> WavHeader | None:
    """Read up to the first sample, without seeking. None if this is no complete WAV header."""
    riff = read_exactly(file, 12)
    if riff[:4] not in (b"RIFF", b"RF64", b"BW64") or riff[8:] != b"WAVE":
        return None
    chunks: dict[bytes, bytes] = {}
    while len(head := read_exactly(file, 8)) == 8 and head[:4].isascii() and head[0]:
        name, size = struct.unpack("<4sI", head)
        if name == b"data":
            return _header(chunks.get(b"fmt ", b""), chunks.get(b"ds64", b""), size)
        left = size + size % 2
        while left and (body := read_exactly(file, min(left, 2**16))):
            chunks.setdefault(name, body[:40])
            left -= len(body)
    return None


def read_exactly(file: BinaryIO, count: int) -> bytes:
    """`count` bytes, or fewer at the end: an unbuffered pipe may give them in pieces."""
    data = b""
    while len(data) < count and (more := file.read(count - len(data))):
        data += more
    return data


def _header(fmt: bytes, ds64: bytes, data_bytes: int) -> WavHeader | None:
    if len(fmt) < 14:
        return None
    tag, channels, rate, bytes_per_second, block_align = struct.unpack_from("<HHIIH", fmt)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(fmt[24:26], "little")
    if ds64:
        data_bytes = max(0, int.from_bytes(ds64[8:16], "little", signed=True))
    sample_format = _SAMPLE_FORMATS.get((tag, block_align // max(channels, 1)))
    return WavHeader(rate, channels, bytes_per_second, block_align, sample_format, data_bytes)
