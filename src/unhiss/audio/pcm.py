"""WAV or raw PCM, decoded as it arrives. FFmpeg's demuxers would first wait for seconds of it."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import BinaryIO, cast

import av
import numpy as np

from unhiss.audio.chunks import read_exactly
from unhiss.audio.damage import cut_short, damaged
from unhiss.audio.demuxing import SharedFile
from unhiss.audio.formats import RAW_BYTES, RawPcm
from unhiss.audio.source import Source, describe, frame_samples, open_demuxer, sound_stream
from unhiss.audio.streams import BLOCK_SAMPLES
from unhiss.audio.wav import TRAILER_BYTES, SampleOrder, WavHeader
from unhiss.dsp.samples import Floats

_PIPE_BYTES = 2**16


class RawSource(Source):
    def __init__(self, file: BinaryIO, name: str, raw: RawPcm) -> None:
        codec = f"pcm_{raw.sample_format}"
        decoder = cast(av.AudioCodecContext, av.CodecContext.create(codec, "r"))
        decoder.sample_rate, decoder.layout = raw.rate, f"{raw.channels} channels"
        decoder.open()
        super().__init__(name, describe(decoder, raw.sample_format), None)
        self._file, self._decoder = file, decoder
        self._stride = raw.channels * RAW_BYTES[raw.sample_format]

    def blocks(self) -> Iterator[Floats]:
        for data in _whole_blocks(_arriving(self._file), self._stride):
            if len(data) >= self._stride:
                yield frame_samples(self.name, self._decoder.decode(av.Packet(data))[0])


class WavSource(Source):
    """Reads on from `header`. With `is_measured`, its size is known to be the true one."""

    def __init__(
        self, file: BinaryIO, name: str, header: WavHeader, is_measured: bool, cleanup: ExitStack
    ) -> None:
        self._file, self._header, self._is_measured = file, header, is_measured
        demuxer = open_demuxer(SharedFile(io.BytesIO(header.without_sound())), name, cleanup)
        stream = sound_stream(demuxer, name, 1)
        self._decoder = stream.codec_context
        sound = describe(self._decoder, "wav", header.block_align)
        if header.is_24_in_32:
            sound = replace(sound, codec="pcm_s24le", depth="s24")
        is_known = is_measured or (header.data_bytes and not header.open_ended)
        super().__init__(name, sound, self._seconds(header.data_bytes) if is_known else None)
        self.demuxer, self.stream, self.chunks = demuxer, stream, header.chunks

    def blocks(self) -> Iterator[Floats]:
        order, stride, done = SampleOrder(self._header), self._header.block_align, 0
        for data in _whole_blocks(self._data(), stride):
            frames = []
            if len(data) >= stride:
                try:
                    frames = self._decoder.decode(av.Packet(order.plain(data)))
                except av.FFmpegError as error:
                    raise damaged(self.name, self._seconds(done)) from error
            elif not self._header.is_pcm:
                with suppress(av.FFmpegError):  # a short last block, or only padding
                    frames = self._decoder.decode(av.Packet(data))
            done += len(data)
            if blocks := [frame_samples(self.name, frame) for frame in frames]:
                yield np.concatenate(blocks) if blocks[1:] else blocks[0]

    def _seconds(self, size: int) -> float:
        return size / max(self._header.bytes_per_second, 1)

    def _data(self) -> Iterator[bytes]:
        file, header, left = self._file, self._header, self._header.data_bytes
        if self._is_measured:
            size = BLOCK_SAMPLES * header.block_align if header.is_pcm else 2**14
            while left and (data := file.read(min(left, size))):
                left -= len(data)
                yield data
        elif not header.open_ended:
            for data in _arriving(file, left):
                left -= len(data)
                yield data
        else:
            yield from _arriving(file)
            return
        if left > header.block_align:
            raise cut_short(self.name, self._seconds(left), self.seconds)
        if not self._is_measured:
            after = read_exactly(file, TRAILER_BYTES)
            if header.is_trailer(after):
                header.chunks.read_after(file, after)
                for _ in _arriving(file):  # spare the sender a broken pipe
                    pass
            elif len(after) == TRAILER_BYTES:  # the size was understated
                yield after
                yield from _arriving(file)


def _arriving(file: BinaryIO, most: int = 2**63) -> Iterator[bytes]:
    read_available = getattr(file, "read1", file.read)
    while most and (data := read_available(min(most, _PIPE_BYTES))):
        most -= len(data)
        yield data


def _whole_blocks(pieces: Iterator[bytes], stride: int) -> Iterator[bytes]:
    """Multiples of `stride` bytes, and then whatever is left."""
    pending = b""
    for piece in pieces:
        pending += piece
        if whole := len(pending) - len(pending) % stride:
            yield pending[:whole]
            pending = pending[whole:]
    if pending:
        yield pending
