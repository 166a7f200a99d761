"""The sound of a seekable file, decoded whole or not at all."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from unhiss.audio import damage
from unhiss.audio.decoding import Decoding
from unhiss.audio.formats import DEMUXERS
from unhiss.audio.source import check_limits, describe, frame_samples
from unhiss.audio.wav import TRAILER_BYTES, WavHeader, is_trailer, read_wav_header
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError

BLOCK_SAMPLES = 2**15
_PADDING_BYTES = 4096  # up to a disk block may follow a WAV file's sound
# Looking for other formats inside PCM would take longer than decoding it.
_PLAIN_WAV_OPTIONS = {"max_size": "16384", "max_probe_packets": "1", "probesize": "32"}


def open_container(file: BinaryIO, **options: str) -> InputContainer:
    """Demux `file` from its start, with no way to reach another file or the network."""
    file.seek(0)
    options |= {"format_whitelist": ",".join(DEMUXERS), "protocol_whitelist": "none"}
    return av.open(file, "r", container_options=options, metadata_errors="surrogateescape")


class ContainerSource:
    def __init__(self, file: BinaryIO, name: str, cleanup: ExitStack) -> None:
        self._file, self._name = file, name
        if not damage.file_size(file):
            raise FileError(f"{name}: is empty")
        header = read_wav_header(file)
        self._empty = False  # FFmpeg would take the tags of an empty WAV file for its sound
        self._options = self._wav_options(header) if header else {}
        try:
            self.container = cleanup.enter_context(open_container(file, **self._options))
        except av.FFmpegError as error:
            raise FileError(
                f"{name}: is not audio or video in a known format, or is cut short or damaged"
            ) from error
        self.stream = self._main_stream()
        demuxer = self.container.format.name.split(",")[0]
        self.sound = describe(
            self.stream.codec_context, demuxer, header.block_align if header else 0
        )
        self.decoding = Decoding(file, name, self.container, self.stream, self.sound)
        self.seconds = self.decoding.stated_seconds

    def blocks(self) -> Iterator[Floats]:
        if self._empty:
            return
        fifo = av.AudioFifo()
        for frame in self.decoding.frames():
            frame.pts = None
            fifo.write(frame)
            # The last packet stays behind, as it may end in padding.
            while fifo.samples >= BLOCK_SAMPLES + 2**13:
                yield frame_samples(self._name, cast(av.AudioFrame, fifo.read(BLOCK_SAMPLES)))
        keep = fifo.samples - self.decoding.padding()
        if keep > 0:
            yield frame_samples(self._name, cast(av.AudioFrame, fifo.read(keep)))

    def bit_rate(self) -> int:
        """The mean, in bits a second. Only MP4 is sure to state it, so others are counted."""
        stated = self.stream.codec_context.bit_rate or 0
        if stated and self.sound.demuxer == "mov":
            return stated
        size = ticks = 0
        for packet in self._second_pass(self.stream):
            if packet.duration and packet.size:
                size, ticks = size + packet.size, ticks + packet.duration
        if not ticks or not self.stream.time_base:
            return stated
        counted = int(8 * size / (ticks * self.stream.time_base))
        return stated if abs(counted - stated) < 0.05 * stated else counted

    def picture(self, cover: Stream) -> bytes:
        with closing(self._second_pass(cover)) as packets:
            return bytes(next(packets, b""))

    def _second_pass(self, stream: Stream) -> "Generator[av.Packet[Any]]":
        position = self._file.tell()
        try:
            # The first pass will say what is wrong with a damaged file.
            with suppress(av.FFmpegError), open_container(self._file, **self._options) as again:
                yield from again.demux(again.streams[stream.index])
        finally:
            self._file.seek(position)

    def _wav_options(self, header: WavHeader) -> dict[str, str]:
        check_limits(self._name, header.rate, header.channels)
        end = self._file.tell() + header.data_bytes
        extra = damage.file_size(self._file) - end
        if -extra > header.block_align and not header.open_ended:
            per_second = max(header.bytes_per_second, 1)
            raise damage.cut_short(self._name, -extra / per_second, header.data_bytes / per_second)
        understated = extra > (_PADDING_BYTES if header.data_bytes else 0) and not is_trailer(
            damage.peek(self._file, end, TRAILER_BYTES)
        )
        self._empty = not header.data_bytes and not understated
        options = {"ignore_length": str(int(understated or extra < 0))}
        return options | _PLAIN_WAV_OPTIONS if header.sample_format else options

    def _main_stream(self) -> av.AudioStream:
        streams = self.container.streams.audio
        if not streams:
            raise FileError(f"{self._name}: has no sound track")
        stream = max(streams, key=lambda stream: Disposition.default in stream.disposition)
        decoder = stream.codec_context
        if decoder and decoder.sample_rate:
            check_limits(self._name, decoder.sample_rate, decoder.channels)
        if not decoder or not decoder.sample_rate or not decoder.format:
            raise FileError(f"{self._name}: holds no sound that can be decoded")
        return stream
