"""WAV or raw PCM, decoded as it arrives. FFmpeg's demuxers would first wait for seconds of it."""

from collections.abc import Iterator
from typing import BinaryIO, cast

import av

from unhiss.audio.damage import cut_short
from unhiss.audio.formats import RAW_BYTES, RawPcm
from unhiss.audio.source import check_limits, describe, frame_samples
from unhiss.audio.wav import TRAILER_BYTES, is_trailer, read_exactly, read_wav_header
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError

_MOST_BYTES = 2**16


class PipeSource:
    def __init__(self, file: BinaryIO, name: str, raw: RawPcm | None) -> None:
        self._file, self._name = file, name
        self._stated_bytes: int | None = None
        demuxer = raw.sample_format if raw else "wav"
        raw = raw or self._read_header()
        self._stride = raw.channels * RAW_BYTES[raw.sample_format]
        self._decoder = cast(
            av.AudioCodecContext, av.CodecContext.create(f"pcm_{raw.sample_format}", "r")
        )
        self._decoder.sample_rate = raw.rate
        self._decoder.layout = f"{raw.channels} channels"
        self._decoder.open()
        self.sound = describe(self._decoder, demuxer)
        self.seconds = self._stated_bytes / self._stride / raw.rate if self._stated_bytes else None

    def blocks(self) -> Iterator[Floats]:
        pending = b""
        for data in self._data():
            pending += data
            if whole := len(pending) - len(pending) % self._stride:
                for frame in self._decoder.decode(av.Packet(pending[:whole])):
                    yield frame_samples(self._name, frame)
                pending = pending[whole:]

    def _read_header(self) -> RawPcm:
        header = read_wav_header(self._file)
        if header:
            check_limits(self._name, header.rate, header.channels)
        if not header or not header.sample_format:
            raise FileError(
                f"{self._name}: does not start with a PCM WAV header; "
                "send WAV, or give the rate and channels of raw PCM"
            )
        self._stated_bytes = None if header.open_ended else header.data_bytes
        return RawPcm(header.rate, header.channels, header.sample_format)

    def _data(self) -> Iterator[bytes]:
        read_available = getattr(self._file, "read1", self._file.read)
        if (left := self._stated_bytes) is not None:
            while left and (data := read_available(min(left, _MOST_BYTES))):
                left -= len(data)
                yield data
            if left >= self._stride:
                lost = left / self._stride / self.sound.rate
                raise cut_short(self._name, lost, self.seconds)
            after = read_exactly(self._file, TRAILER_BYTES)
            if len(after) < TRAILER_BYTES or is_trailer(after):
                while read_available(_MOST_BYTES):  # spare the sender a broken pipe
                    pass
                return
            yield after
        while data := read_available(_MOST_BYTES):
            yield data
