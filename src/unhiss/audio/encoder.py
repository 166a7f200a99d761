"""From blocks of samples to the packets of one sound track."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, cast

import av
import numpy as np
from av.audio.frame import format_dtypes

from unhiss.audio.demuxing import Demuxer, SharedFile
from unhiss.audio.encoding import Encoding, encodings
from unhiss.audio.formats import Format
from unhiss.audio.limiter import Limiter
from unhiss.audio.output import Output, open_output
from unhiss.audio.pyav import mark_whole_delay
from unhiss.audio.resampling import Resampler
from unhiss.audio.source import Sound
from unhiss.audio.streams import BLOCK_SAMPLES, EvenBlocks
from unhiss.audio.timeline import Timeline
from unhiss.dsp.samples import Audio, from_float, to_float
from unhiss.errors import FileError

Packets = Iterator["av.Packet[Any]"]

_INTERLEAVED_SAMPLES = 2**11  # in a packet of PCM beside other streams


class Encoder:
    """Adds a track to `output`. Its packets do not depend on the sizes of the blocks.

    With a `timeline`, they keep the source's timestamps. With `is_live`, no sample is held back.
    """

    def __init__(
        self, output: Output, sound: Sound, encoding: Encoding, *, is_live: bool = False
    ) -> None:
        self._sound, self._encoding, self._form = sound, encoding, output.form
        self.timeline: Timeline | None = None
        rate, channels = encoding.rate, encoding.layout.nb_channels
        self._even = None if output.is_pipe else EvenBlocks()  # a pipe's bytes show no packets
        self._resampler = Resampler(sound.rate, rate, channels) if sound.rate != rate else None
        self._limiter = None
        if encoding.has_full_scale:
            self._limiter = Limiter(rate, channels, attack_seconds=0 if is_live else 0.005)
        self._samples: int | None = None
        self._to_skip = self._shift = 0
        self._last_pts = -(2**62)
        if output.form.muxer == "mxf" and not output.container.streams.video:
            raise FileError(f"{output.name}: MXF is written only with video; write .wav instead")
        if output.form.demuxer == "mov":  # edit lists exact to the sample
            output.container.container_options["movie_timescale"] = str(rate)
        try:
            stream = output.container.add_stream(encoding.codec.name, rate, encoding.options)
            self.stream = cast(av.AudioStream, stream)
            self.stream.codec_context.layout = encoding.layout
            self.stream.codec_context.format = encoding.sample_format
            self.stream.codec_context.thread_count = 1
            self.stream.codec_context.open()
        except (av.FFmpegError, ValueError) as error:
            raise FileError(
                f"{output.name}: {encoding.codec.canonical_name} cannot hold {channels} "
                f"channel(s) at {rate} Hz; write .wav instead"
            ) from error

    @property
    def notes(self) -> list[str]:
        """Sentences on the changes that the user did not ask for."""
        sound, rate, notes = self._sound, self._encoding.rate, []
        codec = self._encoding.codec.canonical_name
        if codec != sound.codec and sound.demuxer == self._form.demuxer:
            notes.append(f"The sound is now {codec}, as {sound.codec} cannot be written there.")
        if rate != sound.rate:
            notes.append(f"Resampled from {sound.rate} to {rate} Hz, as {codec} requires.")
        return [*notes, self.limited] if self.limited else notes

    @property
    def limited(self) -> str | None:
        if not self._limiter or not self._limiter.reduction_db:
            return None
        return (
            f"Peaks past full scale were limited, by up to {self._limiter.reduction_db:.1f} dB, "
            "as this format would clip them."
        )

    def encode(self, block: Audio) -> Packets:
        """`(samples, channels)`, of floats or integer PCM."""
        if block.dtype.kind != "f":  # float32 would round 32 bits
            is_deep = block.dtype.kind == "i" and block.itemsize > 2
            block = block / 2.0 ** (8 * block.itemsize - 1) if is_deep else to_float(block)
        for part in self._even.add(block) if self._even else [block]:
            yield from self._limited(self._resampler.process(part) if self._resampler else part)

    def flush(self) -> Packets:
        for part in self._even.rest() if self._even else []:
            yield from self._limited(self._resampler.process(part) if self._resampler else part)
        if self._resampler:
            yield from self._limited(self._resampler.flush())
        if self._limiter:
            yield from self._framed(self._limiter.flush())
        if self._encoding.tail:
            channels = self._encoding.layout.nb_channels
            yield from self._framed(np.zeros((self._encoding.tail, channels), "f4"))
        yield from self._timed(self.stream.encode(None))

    def _limited(self, block: Audio) -> Packets:
        return self._framed(self._limiter.process(block) if self._limiter else block)

    def _framed(self, block: Audio) -> Packets:
        encoding = self._encoding
        if self._samples is None:  # timestamps stand in for the silence before a late start
            lead = round(self.timeline.lead * encoding.rate) if self.timeline else 0
            self._samples = lead + encoding.skip
            self._to_skip = max(self._samples, 0)
            block = np.pad(block, ((self._to_skip - self._samples, 0), (0, 0)))
        block, self._to_skip = block[self._to_skip :], max(0, self._to_skip - len(block))
        sample_format = encoding.sample_format
        stored = _quantise(block, np.dtype(format_dtypes[sample_format.name]), encoding.bits)
        is_interleaved = self._form.holds_tracks and not self.stream.codec_context.frame_size
        size = _INTERLEAVED_SAMPLES if is_interleaved else 2 * BLOCK_SAMPLES
        for start in range(0, len(stored), size):
            part = stored[start : start + size]
            planes = np.ascontiguousarray(
                part.T if sample_format.is_planar else part.reshape(1, -1)
            )
            frame = av.AudioFrame.from_ndarray(planes, sample_format, encoding.layout)
            frame.sample_rate, frame.time_base = encoding.rate, Fraction(1, encoding.rate)
            frame.pts = self._samples
            self._samples += len(part)
            yield from self._timed(self.stream.encode(frame))

    def _timed(self, packets: "Iterable[av.Packet[Any]]") -> Packets:
        rate, jumps = self._encoding.rate, self.timeline.jumps if self.timeline else None
        for packet in packets:
            if packet.pts is not None:
                middle = max(packet.pts + (packet.duration or 0) / 2, 0) / rate
                while jumps and jumps[0][0] <= middle + 0.001:
                    self._shift = round(jumps.popleft()[1] * rate)
                self._last_pts = max(packet.pts + self._shift, self._last_pts + 1)
                packet.pts = packet.dts = self._last_pts
            if self._form.muxer == "mp3":
                mark_whole_delay(packet)
            yield packet


def choose_encoding(sound: Sound, form: Format, bit_rate: Callable[[], int] = int) -> Encoding:
    """The nearest to `sound` that `form` holds."""
    return next(
        encoding
        for encoding in encodings(sound, form, bit_rate)
        if encoding.codec.canonical_name in form.codecs or _reads_back(sound, encoding, form)
    )


def _reads_back(sound: Sound, encoding: Encoding, form: Format) -> bool:
    """Muxers accept codecs that they then fail on, or label so that nothing can play them."""
    try:
        with open_output(None, "", form) as trial:
            encoder = Encoder(trial, sound, encoding)
            trial.mux(encoder.encode(np.zeros((sound.rate // 2, encoding.layout.nb_channels))))
            trial.mux(encoder.flush())
        with Demuxer(SharedFile(trial.memory)) as written:
            decoders = (stream.codec_context for stream in written.container.streams.audio)
            return any(decoder and decoder.sample_rate for decoder in decoders)
    except (FileError, av.FFmpegError):
        return False


def _quantise(block: Audio, dtype: np.dtype[Any], bits: int) -> Audio:
    if bits != 24:
        return from_float(block, dtype)
    # Encoders drop the low byte of 32 bits, so round and saturate at 24 first.
    return np.clip(np.rint(block * 2**23), -(2**23), 2**23 - 1).astype(np.int32) << 8
