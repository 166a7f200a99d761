"""The sound of a seekable file, decoded whole or not at all."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from unhiss.audio import damage
from unhiss.audio.formats import DEMUXERS
from unhiss.audio.source import check_limits, describe, frame_samples
from unhiss.audio.wav import TRAILER_BYTES, WavHeader, is_trailer, read_wav_header
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError

BLOCK_SAMPLES = 2**15
_JITTER_SECONDS = 0.01  # timestamps may be this far off without meaning a gap
_FRAMING_BYTES = 128  # more than Matroska puts between two packets
_PADDING_BYTES = 4096  # up to a disk block may follow a WAV file's sound
_STATES_LENGTH = ("flac", "ogg", "aiff", "au", "caf", "w64", "nistsphere", "wv", "ape")


def open_container(file: BinaryIO, **options: str) -> InputContainer:
    """Demux `file` from its start, with no way to reach another file or the network."""
    file.seek(0)
    options |= {"format_whitelist": ",".join(DEMUXERS), "protocol_whitelist": "none"}
    return av.open(file, "r", container_options=options, metadata_errors="surrogateescape")


class ContainerSource:
    """`jumps` gathers (seconds of sound so far, seconds that its timestamps are ahead of that)."""

    def __init__(self, file: BinaryIO, name: str, cleanup: ExitStack) -> None:
        self._file, self._name = file, name
        self.jumps: deque[tuple[float, float]] = deque()
        self.on_other_packet: Callable[[av.Packet[Any]], None] = lambda packet: None
        if not damage.file_size(file):
            raise FileError(f"{name}: is empty")
        header = read_wav_header(file)
        self._options = self._wav_options(header) if header else {}
        try:
            self.container = cleanup.enter_context(open_container(file, **self._options))
        except av.FFmpegError as error:
            raise FileError(
                f"{name}: is not audio or video in a known format, or is cut short or damaged"
            ) from error
        self.stream = self._main_stream()
        self._demuxer = self.container.format.name.split(",")[0]
        decoder = self.stream.codec_context
        self.sound = describe(decoder, self._demuxer, header.block_align if header else 0)
        self.seconds: float | None = None
        if self.stream.duration and self.stream.time_base:
            self.seconds = float(self.stream.duration * self.stream.time_base)
        elif self.container.duration:
            self.seconds = self.container.duration / av.time_base
        if self.sound.codec == "flac":
            decoder.options = {"err_detect": "crccheck+explode"}

    def blocks(self) -> Iterator[Floats]:
        fifo = av.AudioFifo()
        for frame in self._frames():
            frame.pts = None
            fifo.write(frame)
            # The last packet stays behind, as it may end in padding.
            while fifo.samples >= BLOCK_SAMPLES + 2**13:
                yield frame_samples(self._name, cast(av.AudioFrame, fifo.read(BLOCK_SAMPLES)))
        keep = fifo.samples - self._padding(fifo.samples_written)
        if keep > 0:
            yield frame_samples(self._name, cast(av.AudioFrame, fifo.read(keep)))

    def bit_rate(self) -> int:
        """The mean, in bits a second. Only MP4 is sure to state it, so others are counted."""
        stated = self.stream.codec_context.bit_rate or 0
        if stated and self._demuxer == "mov":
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
        return {"ignore_length": str(int(understated or extra < 0)), "max_size": str(2**17)}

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

    def _frames(self) -> Iterator[av.AudioFrame]:
        rate, channels = self.sound.rate, self.sound.layout.nb_channels
        tick = float(self.stream.time_base or 0)
        samples, ahead = 0, None
        for frame, skipped_bytes in self._decoded():
            at = samples / rate
            if frame.sample_rate != rate or frame.layout.nb_channels != channels:
                raise FileError(
                    f"{self._name}: changes its rate or channels at {at:.2f} s; "
                    "convert it with ffmpeg first"
                )
            if frame.pts is not None:
                now_ahead = frame.pts * tick - at
                if ahead is None or abs(now_ahead - ahead) > _JITTER_SECONDS:
                    if ahead is not None and now_ahead > ahead and skipped_bytes > _FRAMING_BYTES:
                        raise damage.damaged(self._name, at, now_ahead - ahead)
                    ahead = now_ahead
                    self.jumps.append((at, ahead))
            samples += frame.samples
            yield frame
        self._check_length(samples / rate)

    def _decoded(self) -> Iterator[tuple[av.AudioFrame, int]]:
        """Each frame, with the bytes that the demuxer passed over to find it."""
        decoder, index = self.stream.codec_context, self.stream.index
        mp3, matroska = self._demuxer == "mp3", self._demuxer == "matroska"
        samples = packets = stated_packets = skipped = read_to = 0
        broken_at = None
        try:
            for packet in self.container.demux():
                if matroska and packet.pos:
                    skipped = max(skipped, packet.pos - (read_to or packet.pos))
                    read_to = max(read_to, packet.pos) + packet.size
                if packet.stream.index != index:
                    self.on_other_packet(packet)
                    continue
                if mp3 and packet.size:
                    if not packets:
                        stated_packets = damage.mp3_stated_frames(self._file, packet.pos or 0)
                    packets += 1
                    if broken_at is not None:  # only at the very end is junk harmless
                        raise damage.damaged(self._name, broken_at)
                    if not (data := bytes(packet)).startswith(b"\xff") and samples:
                        broken_at = None if damage.is_tag(data) else samples / self.sound.rate
                        continue
                for frame in self._decode(decoder, packet, started=samples > 0):
                    samples += frame.samples
                    yield frame, skipped
                    skipped = 0
        except av.FFmpegError as error:
            self._check_length(samples / self.sound.rate, failed=True)
            raise damage.damaged(self._name, samples / self.sound.rate) from error
        if packets < stated_packets - 1:  # encoders differ on whether the Xing frame counts
            each = decoder.frame_size / self.sound.rate
            lost = (stated_packets - packets) * each
            raise damage.cut_short(self._name, lost, stated_packets * each)

    def _decode(
        self, decoder: av.AudioCodecContext, packet: "av.Packet[Any]", started: bool
    ) -> list[av.AudioFrame]:
        try:
            return decoder.decode(packet)
        except av.FFmpegError:
            # A captured broadcast starts within a frame, and a crashed recorder stops in a sample.
            captured = not started and self._demuxer in ("mp3", "aac", "ac3", "mpegts", "mpeg")
            if captured or self.sound.codec.startswith("pcm_") or damage.is_tag(bytes(packet)):
                return []
            raise

    def _check_length(self, seconds: float, failed: bool = False) -> None:
        lost = (self.seconds or 0) - seconds
        if damage.ends_early(self._file, self.container, self._demuxer):
            if lost > _JITTER_SECONDS:
                raise damage.cut_short(self._name, lost, self.seconds)
            raise damage.damaged(self._name, seconds)
        if failed or self._demuxer not in _STATES_LENGTH or not self.stream.duration:
            return
        # Ogg counts the encoder's delay. Elsewhere, days of length are a stand-in for "unknown".
        if lost > (0.1 if self._demuxer == "ogg" else _JITTER_SECONDS) and not self._open_ended():
            raise damage.cut_short(self._name, lost, self.seconds)

    def _open_ended(self) -> bool:
        stated_bytes = (self.seconds or 0) * (self.stream.codec_context.bit_rate or 0) / 8
        return self._demuxer == "aiff" and abs(stated_bytes - 0x7F000000) < 2**12

    def _padding(self, samples: int) -> int:
        """The samples that fill out the last frame of an MP4, past its stated length."""
        if self._demuxer != "mov" or not self.seconds:
            return 0
        gapless = self.container.metadata.get("iTunSMPB", "").split()[3:4]
        try:
            stated = int(gapless[0], 16) if gapless else round(self.seconds * self.sound.rate)
        except ValueError:
            return 0
        return samples - stated if 0 < samples - stated <= 2**12 else 0
