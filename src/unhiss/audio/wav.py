"""WAV headers. FFmpeg trusts a wrong length, and takes RIFX or 24 bits in 32 for other sound."""

import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from unhiss.audio.chunks import WAV_TAGS, Chunk, Chunks, read_exactly

_PCM, _FLOAT, _ALAW, _MULAW = 1, 3, 6, 7
_MS_ADPCM, _IMA_ADPCM, _GSM = 2, 0x11, 0x31
_EXTENSIBLE = 0xFFFE
_GUID_TAIL = bytes.fromhex("00001000800000aa00389b71")
_TRAILER = re.compile(rb"\0?([A-Za-z_][\w ]{3}...[\0-\3]|TAG|ID3[\2-\4]|APETAGEX)", re.DOTALL)
_RIFX_TRAILER = re.compile(rb"\0?[A-Za-z_][\w ]{3}[\0-\3]")
TRAILER_BYTES = 9
_MOST_TAG_BYTES = 2**24
_ENOUGH_TO_TELL = 64  # samples other than zero
_TEXT_CHUNKS = (b"iXML", b"axml", b"_PMX", b"id3 ", b"ID3 ")


@dataclass
class WavHeader:
    tag: int
    channels: int
    rate: int
    bytes_per_second: int
    block_align: int
    bits: int  # that hold sound
    width: int  # bytes that hold a sample of PCM
    fmt: bytes  # little-endian, and as FFmpeg reads it right
    data_bytes: int
    chunks: Chunks

    @property
    def open_ended(self) -> bool:
        """Whether the size is a stand-in: programs that stream write about 2³¹ or 2³² bytes."""
        return any(-(2**16) <= self.data_bytes - limit <= 64 for limit in (2**31, 2**32, 2**63))

    @property
    def is_pcm(self) -> bool:
        return self.tag in (_PCM, _FLOAT, _ALAW, _MULAW)

    @property
    def is_in_blocks(self) -> bool:
        """Whether each `block_align` bytes can be decoded, with no parser to find the frames."""
        return self.block_align > 0 and (self.is_pcm or self.tag in (_MS_ADPCM, _IMA_ADPCM, _GSM))

    @property
    def is_24_in_32(self) -> bool:
        return self.tag == _PCM and self.width == 4 and 16 < self.bits <= 24

    def is_trailer(self, after_data: bytes) -> bool:
        """Whether what follows the stated end of the sound is a chunk or a tag, not more sound."""
        return bool((_RIFX_TRAILER if self.chunks.order == "big" else _TRAILER).match(after_data))

    def without_sound(self) -> bytes:
        """A WAV file from which FFmpeg can tell the codec, the layout and the tags."""
        chunks = riff_chunks(self.chunks)
        tags = [chunk for chunk in chunks.before + chunks.after if chunk.name in WAV_TAGS]
        parts = [Chunk(b"fmt ", self.fmt), *tags, Chunk(b"data", b"")]
        return Chunk(b"RIFF", b"WAVE" + b"".join(part.packed() for part in parts)).packed()


def read_wav_header(file: BinaryIO) -> WavHeader | None:
    """Read up to the first sample, without seeking. None if this is no complete WAV header."""
    riff, id3 = read_exactly(file, 12), b""
    if riff.startswith(b"ID3"):  # which a tagger for MP3 puts in front of any file
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(riff[9:5:-1]))
        id3 = riff + read_exactly(file, min(length, _MOST_TAG_BYTES) - 2)
        riff = read_exactly(file, 12)
    if riff[:4] not in (b"RIFF", b"RIFX", b"RF64", b"BW64") or riff[8:] != b"WAVE":
        return None
    chunks = Chunks("big" if riff[:4] == b"RIFX" else "little")
    chunks.before += [Chunk(b"id3 ", id3)] if id3 else []
    size, fmt = chunks.read_before(file, b"data"), chunks.first(b"fmt ")
    if size is None or len(fmt) < 16:
        return None
    if riff[:4] in (b"RF64", b"BW64") and (ds64 := chunks.first(b"ds64")):
        size = max(0, int.from_bytes(ds64[8:16], "little", signed=True))
    if chunks.order == "big":
        fmt = _little_endian_fmt(fmt)
    tag, channels, rate, per_second, align, bits = struct.unpack_from("<HHIIHH", fmt)
    width = -(-bits // 8)
    if tag == _EXTENSIBLE and len(fmt) >= 40:
        valid_bits, tag = struct.unpack_from("<H4xH", fmt, 18)
        bits = valid_bits or bits
    header = WavHeader(tag, channels, rate, per_second, align, bits, width, fmt, size, chunks)
    if header.is_pcm and 0 < channels * width < 2**13:
        header.width = 4 if width == 3 and align == 4 * channels else width
        header.block_align = channels * header.width
        header.bytes_per_second = rate * header.block_align
        sizes = struct.pack("<HH", header.block_align, 8 * header.width)
        extension = fmt[16:18] + sizes[2:] + fmt[20:] if len(fmt) >= 40 else fmt[16:]
        header.fmt = fmt[:12] + sizes + extension
    elif header.is_pcm:
        header.block_align = 0  # the sizes are nonsense, so it cannot be cut into samples by them
    return header


class SampleOrder:
    """Makes stored samples little-endian, and 24 bits in 32 plain 32-bit integers."""

    def __init__(self, header: WavHeader) -> None:
        self._header = header
        is_extensible = header.fmt[:2] == _EXTENSIBLE.to_bytes(2, "little")
        self._packing = "high" if is_extensible else None

    def plain(self, data: bytes) -> bytes:
        header = self._header
        if header.is_pcm and header.chunks.order == "big":
            data = _swapped(data, header.width)
        if not header.is_24_in_32:
            return data
        words = np.frombuffer(data, "<i4")
        packing = self._packing or _packing(words[words != 0])
        if np.count_nonzero(words) >= _ENOUGH_TO_TELL:
            self._packing = packing
        if packing == "float":
            floats = np.nan_to_num(words.view("<f4")).clip(-(2**23), 2**23 - 1)
            words = np.rint(floats).astype("<i4")
        return data if packing == "high" else (words << 8).tobytes()


def _packing(words: NDArray[np.int32]) -> str:
    """The plain header stands for the high three bytes, ALSA's low three, and Audition's floats."""
    top = words >> 24 & 0xFF
    if np.isin(top, (0, 0xFF)).all():
        return "low" if (words & 0xFF).any() else "high"
    return "float" if np.isin(top & 0x7F, range(0x30, 0x4D)).all() else "high"


def riff_chunks(chunks: Chunks) -> Chunks:
    """A RIFX file's chunks in the usual byte order. Those of unknown layout are lost."""
    if chunks.order == "little":
        return chunks
    result = Chunks("little", lost=set(chunks.lost))
    for old, new in ((chunks.before, result.before), (chunks.after, result.after)):
        for name, body in old:
            if name == b"LIST":
                new.append(Chunk(name, _little_endian_list(body)))
            elif name == b"cue ":  # all numbers, but for the name of the chunk pointed into
                new.append(Chunk(name, _swapped(body, 4).replace(b"atad", b"data")))
            elif name in (*_TEXT_CHUNKS, b"fmt ", b"fact", b"PEAK"):
                new.append(Chunk(name, body))
            else:
                result.lost.add(name)
    return result


def _little_endian_list(body: bytes) -> bytes:
    parts, start = [body[:4]], 4
    while start + 8 <= len(body):
        name, size = struct.unpack_from(">4sI", body, start)
        item = body[start + 8 : start + 8 + size]
        numbers = {b"labl": 4, b"note": 4, b"ltxt": 8}.get(name, 0)
        parts.append(Chunk(name, _swapped(item[:numbers], 4) + item[numbers:]).packed())
        start += 8 + size + size % 2
    return b"".join(parts)


def _little_endian_fmt(fmt: bytes) -> bytes:
    head = struct.pack("<HHIIHH", *struct.unpack_from(">HHIIHH", fmt))
    if fmt[:2] != _EXTENSIBLE.to_bytes(2) or len(fmt) < 40:
        return head + _swapped(fmt[16:], 2)
    size, bits, mask, *tag = struct.unpack_from(">HHIHH", fmt, 16)  # SoX puts the tag first
    return head + struct.pack("<HHII", size, bits, mask, max(tag)) + _GUID_TAIL


def _swapped(data: bytes, width: int) -> bytes:
    whole = np.frombuffer(data, np.uint8, len(data) - len(data) % width)
    return whole.reshape(-1, width)[:, ::-1].tobytes()
