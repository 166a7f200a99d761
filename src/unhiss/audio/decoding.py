"""One pass over a container that yields every frame of a sound track, or says what is missing."""

import math
from collections.abc import Iterator
from typing import Any

import av
from av.stream import Discard

from unhiss.audio import damage, matroska, ogg, transport
from unhiss.audio.demuxing import Demuxer, is_continuous
from unhiss.errors import FileError

TimedFrame = tuple[av.AudioFrame, float | None]

JITTER_SECONDS = 0.01  # timestamps may be this far off without meaning anything
_FRAMING_BYTES = 128  # more than Matroska or FLV puts between two packets
_LATEST_START_SECONDS = 60  # a file that starts later is a piece of a longer one
_STATES_LENGTH = ("flac", "au", "nistsphere", "wv", "ape", "tta", "mxf")
_STARTS_ANYWHERE = ("mp3", "aac", "loas", "ac3", "eac3", "mpegts", "mpeg")  # as broadcasts do
# Other demuxers make up their timestamps, by counting bytes or samples.
_HAS_CLOCK = ("mov", "matroska", "mpegts", "mpeg", "flv", "asf", "avi", "nut", "ogg", "wtv")


class Decoding:
    """`seconds_before` is the sound in earlier links of a chain, for the times in errors."""

    def __init__(
        self, demuxer: Demuxer, stream: av.AudioStream, name: str, seconds_before: float = 0.0
    ) -> None:
        self._demuxer, self._stream, self._name = demuxer, stream, name
        self._file, self._container = demuxer.file, demuxer.container
        self._codec = stream.codec_context.codec.canonical_name
        self._seconds_before = seconds_before
        self.seconds = 0.0
        self.stated_seconds: float | None = None
        if stream.duration and stream.time_base:
            self.stated_seconds = float(stream.duration * stream.time_base)
        elif self._container.duration:
            self.stated_seconds = self._container.duration / av.time_base
        if self._codec in ("flac", "ac3", "eac3"):
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        elif (self._codec, demuxer.name) == ("alac", "caf"):
            # Its last frame has no padding, but FFmpeg would trim what the file's table states.
            stream.codec_context.options = {"flags2": "+skip_manual"}
        self._skipped_bytes = 0  # that the demuxer passed over since the last frame
        self._first_packet_time: float | None = None
        self._first_frame_time = 0.0
        self._last_packet: av.Packet[Any] | None = None
        self._last_frame_samples = self._bytes = 0

    def frames(self) -> Iterator[TimedFrame]:
        tick, has_clock = float(self._stream.time_base or 0), self._demuxer.name in _HAS_CLOCK
        offset: float | None = None  # of the clock from the sound
        first_gap: FileError | None = None
        try:
            for frame in self._decode():
                time = frame.pts * tick if has_clock and frame.pts is not None else None
                if time is not None:
                    if offset is None:
                        self._first_frame_time = time - self.seconds
                    elif (gap := time - self.seconds - offset) > JITTER_SECONDS:
                        if self._skipped_bytes > _FRAMING_BYTES:
                            raise self._damaged(gap)
                        first_gap = first_gap or self._damaged(gap)
                    offset = time - self.seconds
                self._skipped_bytes, self._last_frame_samples = 0, frame.samples
                self.seconds += frame.samples / frame.sample_rate
                yield frame, time
        except av.FFmpegError as error:
            self._check_structure()
            raise self._damaged() from error
        if first_gap and self._demuxer.name == "mpegts" and transport.lost_packets(self._demuxer):
            raise first_gap
        if self._demuxer.name == "ogg" and not ogg.is_whole(self._file):
            raise first_gap or self._damaged()
        self._check_structure()
        self._check_length()

    def lateness(self) -> float:
        """After the first frame: the seconds from the start of the file to it."""
        if self._first_packet_time is None or self._demuxer.name not in _HAS_CLOCK:
            return 0.0
        starts = [
            float(stream.start_time * stream.time_base)
            for stream in self._container.streams
            if is_continuous(stream) and stream.start_time is not None and stream.time_base
        ]
        origin = max(min(starts, default=self._first_packet_time), 0)
        is_alone = len(starts) == 1 and self._demuxer.name in ("mov", "matroska", "avi")
        if is_alone and origin < _LATEST_START_SECONDS:
            origin = 0  # where the clock of these formats starts
        is_late = self._first_packet_time - origin > JITTER_SECONDS
        return max(self._first_frame_time - origin, 0) if is_late else 0.0

    def stated_end(self) -> float:
        """A time that no sound should start after. MPEG streams and Ogg only have an estimate."""
        if not self._container.duration or self._demuxer.name in ("mpegts", "mpeg", "ogg"):
            return math.inf
        return (max(self._container.start_time or 0, 0) + self._container.duration) / av.time_base

    def padding(self) -> int:
        """After the pass: the samples that only fill out the last frame of an MP4."""
        last, rate = self._last_packet, self._stream.codec_context.sample_rate
        if self._demuxer.name != "mov" or not last or not last.duration:
            return 0
        padding = max(0, self._last_frame_samples - round(last.duration * last.time_base * rate))
        stated = round((self.stated_seconds or 0) * rate)
        gapless = self._container.metadata.get("iTunSMPB", "").split()[3:4]
        if gapless and not gapless[0].strip("0123456789ABCDEFabcdef"):
            stated = int(gapless[0], 16)
        # An edit list may end the sound sooner still, but often counts in whole milliseconds.
        past_stated = round(self.seconds * rate) - stated
        return past_stated if padding + rate / 1000 < past_stated <= 2**12 else padding

    def _damaged(self, lost_seconds: float | None = None) -> FileError:
        return damage.damaged(self._name, self._seconds_before + self.seconds, lost_seconds)

    def _decode(self) -> Iterator[av.AudioFrame]:
        decoder, demuxer = self._stream.codec_context, self._demuxer.name
        packets = self._packets()
        for packet in self._mp3_packets(packets) if demuxer == "mp3" else packets:
            if packet.size:
                if not self._last_packet:
                    self._begin(packet)
                self._last_packet, self._bytes = packet, self._bytes + packet.size
            if packet.is_corrupt and demuxer in ("mpegts", "flv") and self.seconds:
                raise self._damaged()
            if self._codec == "opus" and damage.is_blank(packet):  # which would decode
                raise self._damaged()
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                # A recorder that crashed may have stopped within a sample.
                captured = not self.seconds and demuxer in _STARTS_ANYWHERE
                if not (self._codec.startswith("pcm_") or captured or damage.is_tag(bytes(packet))):
                    raise

    def _begin(self, packet: "av.Packet[Any]") -> None:
        if packet.pts is not None:
            self._first_packet_time = float(packet.pts * packet.time_base)
        is_opus = self._codec == "opus" and self._demuxer.name == "matroska"
        if is_opus and (skip := packet.get_sidedata("skip_samples")):
            # The demuxer counts the encoder's delay at the header's rate, the decoder at 48 kHz.
            pre_skip = (self._stream.codec_context.extradata or b"")[10:12]
            skip.update(pre_skip.ljust(4, b"\0") + bytes(skip)[4:])
            packet.set_sidedata(skip)

    def _packets(self) -> "Iterator[av.Packet[Any]]":
        """The sound's packets. Demuxers that lose their place skip ahead in silence."""
        demuxer, index = self._demuxer.name, self._stream.index
        in_order = demuxer in ("matroska", "flv", "aac")
        if demuxer == "mov":  # whose index lets it pass over the video unread
            for other in self._container.streams:
                other.discard = Discard.default if other.index == index else Discard.all
        read_to, seconds = 0, 0.0
        for packet in self._demuxer.packets():
            if in_order and packet.pos and packet.size:
                skipped = packet.pos - (read_to or packet.pos)
                self._skipped_bytes = max(self._skipped_bytes, skipped)
                read_to = max(read_to, packet.pos) + packet.size
                end = (packet.pts or 0) + (packet.duration or 0)
                seconds = max(seconds, end * float(packet.time_base))
            if demuxer == "mpegts":
                read_to = max(read_to, packet.pos or 0)
            if packet.stream.index == index:
                yield packet
        if demuxer == "mpegts" and transport.goes_on_in_other_streams(self._file, read_to):
            raise FileError(
                f"{self._name}: goes on as another programme after {self.seconds:.2f} s; "
                "clean its parts before they are joined"
            )
        if demuxer == "aac" and (share := damage.adts_share_skipped(self._file, read_to)):
            raise damage.cut_short(self._name, share * seconds, (1 + share) * seconds)
        if demuxer == "matroska" and (end_byte := matroska.segment_end(self._file)):
            stated = (self._container.duration or 0) / av.time_base
            if stated - seconds > 0.25 and end_byte - read_to > _FRAMING_BYTES:
                raise damage.cut_short(self._name, stated - seconds, stated)

    def _mp3_packets(self, packets: "Iterator[av.Packet[Any]]") -> "Iterator[av.Packet[Any]]":
        decoder = self._stream.codec_context
        count = stated = 0
        data, after_junk = b"", False
        for packet in packets:
            if packet.size:
                if after_junk:  # which is harmless only at the very end
                    raise self._damaged()
                if not count:
                    stated = damage.mp3_stated_frames(self._file, packet.pos or 0)
                count, data = count + 1, bytes(packet)
                if data[0] != 0xFF and self.seconds:
                    after_junk = not damage.is_tag(data)
                    continue
            yield packet
        if count < stated - 1:  # encoders differ on whether the Xing frame counts
            each = decoder.frame_size / decoder.sample_rate
            raise damage.cut_short(self._name, (stated - count) * each, stated * each)
        if not stated and damage.mp3_frame_is_torn(data, decoder.sample_rate):
            raise self._damaged()

    def _check_structure(self) -> None:
        if damage.ends_early(self._demuxer):
            lost = (self.stated_seconds or 0) - self.seconds
            if lost > JITTER_SECONDS:
                raise damage.cut_short(self._name, lost, self.stated_seconds)
            raise self._damaged()

    def _check_length(self) -> None:
        stated, last = self.seconds, self._last_packet
        if self._demuxer.name == "avi" and self._bytes:
            stated *= sum(entry.size for entry in self._stream.index_entries) / self._bytes
        elif self._demuxer.name in _STATES_LENGTH and self._stream.duration:
            stated = self.stated_seconds or 0
        elif self._demuxer.name == "flac" and last and last.pts:  # its frames are numbered
            end = (last.pts + (last.duration or 0)) * last.time_base
            stated = float(end) - (self._first_packet_time or 0)
        if stated - self.seconds > JITTER_SECONDS:
            raise damage.cut_short(self._name, stated - self.seconds, stated)
