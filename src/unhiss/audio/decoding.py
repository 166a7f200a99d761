"""One pass over a container that yields every frame of its sound, or says what is missing."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from unhiss.audio import damage
from unhiss.audio.source import Sound
from unhiss.errors import FileError

_JITTER_SECONDS = 0.01  # timestamps may be this far off without meaning a gap
_FRAMING_BYTES = 128  # more than Matroska or FLV puts between two packets
_SOX_UNKNOWN_AIFF_BYTES = 0x7F000000
_STATES_LENGTH = ("flac", "ogg", "aiff", "au", "nistsphere", "wv", "ape")
_STARTS_ANYWHERE = ("mp3", "aac", "ac3", "mpegts", "mpeg")  # as captured broadcasts do


class Decoding:
    """`jumps` gathers (seconds of sound so far, seconds that its timestamps are ahead of that)."""

    def __init__(
        self,
        file: BinaryIO,
        name: str,
        container: InputContainer,
        stream: av.AudioStream,
        sound: Sound,
    ) -> None:
        self._file, self._name, self._sound = file, name, sound
        self._container, self._stream = container, stream
        self.jumps: deque[tuple[float, float]] = deque()
        self.on_other_packet: Callable[[av.Packet[Any]], None] = lambda packet: None
        self.stated_seconds: float | None = None
        if stream.duration and stream.time_base:
            self.stated_seconds = float(stream.duration * stream.time_base)
        elif container.duration:
            self.stated_seconds = container.duration / av.time_base
        if sound.codec in ("flac", "ac3", "eac3"):
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self._samples = self._last_frame_samples = 0
        self._skipped_bytes = 0  # that the demuxer passed over since the last frame
        self._saw_corrupt_packet = False
        self._last_packet: av.Packet[Any] | None = None

    def frames(self) -> Iterator[av.AudioFrame]:
        rate, channels = self._sound.rate, self._sound.layout.nb_channels
        tick, ahead, first = float(self._stream.time_base or 0), None, None
        try:
            for frame in self._decode():
                first = first or frame
                same = frame.layout == first.layout and frame.format.name == first.format.name
                if not same or frame.sample_rate != rate or frame.layout.nb_channels != channels:
                    raise FileError(
                        f"{self._name}: changes its rate or channels at {self._seconds:.2f} s, or "
                        "is damaged there; convert it with ffmpeg first"
                    )
                if frame.pts is not None:
                    now_ahead = frame.pts * tick - self._samples / rate
                    if ahead is None or abs(now_ahead - ahead) > _JITTER_SECONDS:
                        self._jump(now_ahead, 0 if ahead is None else now_ahead - ahead)
                        ahead = now_ahead
                self._skipped_bytes, self._last_frame_samples = 0, frame.samples
                self._samples += frame.samples
                yield frame
        except av.FFmpegError as error:
            self._check_structure()
            raise damage.damaged(self._name, self._seconds) from error
        self._check_structure()
        self._check_length()

    def padding(self) -> int:
        """After the pass: the samples that only fill out the last frame of an MP4."""
        last, rate = self._last_packet, self._sound.rate
        if self._sound.demuxer != "mov" or not last or not last.duration:
            return 0
        padding = max(0, self._last_frame_samples - round(last.duration * last.time_base * rate))
        stated = round((self.stated_seconds or 0) * rate)
        gapless = self._container.metadata.get("iTunSMPB", "").split()[3:4]
        if gapless and not gapless[0].strip("0123456789ABCDEFabcdef"):
            stated = int(gapless[0], 16)
        # An edit list may end the sound sooner still, but often counts in whole milliseconds.
        past_stated = self._samples - stated
        return past_stated if padding + rate / 1000 < past_stated <= 2**12 else padding

    @property
    def _seconds(self) -> float:
        return self._samples / self._sound.rate

    def _jump(self, ahead: float, gap: float) -> None:
        if gap > 0 and (self._skipped_bytes > _FRAMING_BYTES or self._saw_corrupt_packet):
            raise damage.damaged(self._name, self._seconds, gap)
        self.jumps.append((self._seconds, ahead))

    def _decode(self) -> Iterator[av.AudioFrame]:
        decoder, demuxer = self._stream.codec_context, self._sound.demuxer
        pcm = self._sound.codec.startswith("pcm_")
        packets = self._packets()
        for packet in self._mp3_packets(packets) if demuxer == "mp3" else packets:
            if packet.size:
                self._last_packet = packet
            if packet.is_corrupt and demuxer in ("mpegts", "flv") and self._samples:
                raise damage.damaged(self._name, self._seconds)
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                # A recorder that crashed may have stopped within a sample.
                captured = not self._samples and demuxer in _STARTS_ANYWHERE
                if not (pcm or captured or damage.is_tag(bytes(packet))):
                    raise

    def _packets(self) -> "Iterator[av.Packet[Any]]":
        """The sound's packets. Demuxers that lose their place skip ahead in silence."""
        demuxer, index = self._sound.demuxer, self._stream.index
        in_order = demuxer in ("matroska", "flv", "aac")
        read_to, seconds = 0, 0.0
        for packet in self._container.demux():
            if in_order and packet.pos and packet.size:
                skipped = packet.pos - (read_to or packet.pos)
                self._skipped_bytes = max(self._skipped_bytes, skipped)
                read_to = max(read_to, packet.pos) + packet.size
                end = (packet.pts or 0) + (packet.duration or 0)
                seconds = max(seconds, end * float(packet.time_base))
            self._saw_corrupt_packet |= packet.is_corrupt and demuxer == "mpegts"
            if packet.stream.index == index:
                yield packet
            else:
                self.on_other_packet(packet)
        if demuxer == "aac" and (share := damage.adts_share_skipped(self._file, read_to)):
            raise damage.cut_short(self._name, share * seconds, (1 + share) * seconds)
        if demuxer == "matroska" and (end_byte := damage.matroska_end(self._file)):
            stated = (self._container.duration or 0) / av.time_base
            if stated - seconds > 0.25 and end_byte - read_to > _FRAMING_BYTES:
                raise damage.cut_short(self._name, stated - seconds, stated)

    def _mp3_packets(self, packets: "Iterator[av.Packet[Any]]") -> "Iterator[av.Packet[Any]]":
        count = stated = 0
        data, after_junk = b"", False
        for packet in packets:
            if packet.size:
                if after_junk:  # which is harmless only at the very end
                    raise damage.damaged(self._name, self._seconds)
                if not count:
                    stated = damage.mp3_stated_frames(self._file, packet.pos or 0)
                count, data = count + 1, bytes(packet)
                if data[0] != 0xFF and self._samples:
                    after_junk = not damage.is_tag(data)
                    continue
            yield packet
        if count < stated - 1:  # encoders differ on whether the Xing frame counts
            each = self._stream.codec_context.frame_size / self._sound.rate
            raise damage.cut_short(self._name, (stated - count) * each, stated * each)
        if not stated and damage.mp3_frame_is_torn(data, self._sound.rate):
            raise damage.damaged(self._name, self._seconds)

    def _check_structure(self) -> None:
        if damage.ends_early(self._file, self._container, self._sound.demuxer):
            lost = (self.stated_seconds or 0) - self._seconds
            if lost > _JITTER_SECONDS:
                raise damage.cut_short(self._name, lost, self.stated_seconds)
            raise damage.damaged(self._name, self._seconds)

    def _check_length(self) -> None:
        demuxer, stated = self._sound.demuxer, self.stated_seconds or 0
        if demuxer == "avi" and self._stream.index_entries and self._last_packet:
            missed = self._stream.index_entries[-1].timestamp - (self._last_packet.dts or 0)
            if (lost := missed * float(self._last_packet.time_base)) > _JITTER_SECONDS:
                raise damage.cut_short(self._name, lost, self._seconds + lost)
        stated_bytes = stated * (self._stream.codec_context.bit_rate or 0) / 8
        if demuxer == "aiff" and abs(stated_bytes - _SOX_UNKNOWN_AIFF_BYTES) < 2**12:
            return
        if self._stream.duration and (demuxer in _STATES_LENGTH or "adpcm" in self._sound.codec):
            # Ogg counts the encoder's delay, and ADPCM's length is rounded.
            slack = _JITTER_SECONDS if self._stream.codec_context.codec.lossless else 0.1
            if stated - self._seconds > slack:
                raise damage.cut_short(self._name, stated - self._seconds, stated)
