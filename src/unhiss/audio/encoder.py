"""Encoding blocks of samples into a container, in a file or down a pipe."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

import av
import numpy as np
import soxr
from av.audio.frame import format_dtypes
from av.container import OutputContainer

from unhiss.audio.encoding import Encoding
from unhiss.audio.formats import Format
from unhiss.dsp.samples import Audio, from_float, to_float
from unhiss.errors import FileError
from unhiss.paths import refused

_FRAME_SAMPLES = 2**16
_MUXER_OPTIONS = {"wav": {"rf64": "auto"}, "aiff": {"write_id3v2": "1"}}


class Output:
    """An open container. What is muxed for a pipe waits in a list until `send`.

    PyAV would swallow a Ctrl-C that came while FFmpeg was itself blocked on the pipe.
    """

    def __init__(self, target: Path | BinaryIO, form: Format) -> None:
        self.form, self._target = form, target
        self._muxed: list[bytes] = []
        options = {"fflags": "+bitexact"}  # the same input gives the same bytes
        if isinstance(target, Path):
            sink: Any = f"file:{target}"
            options |= _MUXER_OPTIONS.get(form.muxer, {})
            if form.muxer == "mp4" and not form.video:
                options["brand"] = "M4A "
        else:
            sink = SimpleNamespace(write=self._muxed.append)
            options["flush_packets"] = "1"
        self.container: OutputContainer = av.open(
            sink, "w", form.muxer, container_options=options, metadata_errors="surrogateescape"
        )

    def send(self) -> None:
        if not isinstance(self._target, Path):
            data = memoryview(b"".join(self._muxed))
            self._muxed.clear()
            while data:
                data = data[self._target.write(data) :]
            self._target.flush()


@contextmanager
def write_errors(name: str) -> Iterator[None]:
    """Name the output in FFmpeg's errors, or a reader would take them for damage to the input."""
    try:
        yield
    except av.FFmpegError as error:
        raise refused(name, "written", error) from error


@contextmanager
def open_output(target: Path | BinaryIO, name: str, form: Format) -> Iterator[Output]:
    output = Output(target, form)
    try:
        with write_errors(name):
            yield output
            output.container.close()
            output.send()
    finally:
        with suppress(av.FFmpegError):
            output.container.close()
    if form.muxer == "aiff" and isinstance(target, Path) and target.stat().st_size >= 2**32:
        raise FileError(f"{name}: AIFF holds at most 4 GB; write .wav or .flac")


class Encoder:
    """One sound track of an output. `jumps` are the source's, to keep it in sync."""

    def __init__(self, output: Output, name: str, encoding: Encoding, rate: int) -> None:
        self._output, self._encoding = output, encoding
        self.jumps: deque[tuple[float, float]] = deque()
        self._samples = self._to_skip = encoding.skip
        self._shift = 0
        self._last_pts = -(2**62)
        channels = encoding.layout.nb_channels
        self._resampler = None
        if rate != encoding.rate:
            self._resampler = soxr.ResampleStream(rate, encoding.rate, channels)
        if output.form.demuxer == "mov":  # edit lists exact to the sample
            output.container.container_options["movie_timescale"] = str(encoding.rate)
        try:
            stream = output.container.add_stream(
                encoding.codec.name, encoding.rate, encoding.options
            )
            self.stream = cast(av.AudioStream, stream)
            self.stream.layout = encoding.layout
            self.stream.format = encoding.sample_format
            self.stream.codec_context.thread_count = 1
            self.stream.codec_context.open()
        except (av.FFmpegError, ValueError) as error:
            raise FileError(
                f"{name}: {encoding.codec.canonical_name} cannot hold {channels} channel(s) "
                f"at {encoding.rate} Hz; write .wav instead"
            ) from error

    def write(self, block: Audio) -> None:
        """Encode `(samples, channels)`."""
        for start in range(0, len(block), _FRAME_SAMPLES):
            part = block[start : start + _FRAME_SAMPLES]
            if self._resampler:
                part = self._resampler.resample_chunk(np.ascontiguousarray(to_float(part)))
            self._encode(part)
        self._output.send()

    def finish(self) -> None:
        if self._resampler:
            nothing = np.empty((0, self._encoding.layout.nb_channels), np.float32)
            self._encode(self._resampler.resample_chunk(nothing, last=True))
        self._output.container.start_encoding()  # an empty sound still gets its header
        self._mux(self.stream.encode(None))

    def _encode(self, block: Audio) -> None:
        block, self._to_skip = block[self._to_skip :], max(0, self._to_skip - len(block))
        if not len(block):
            return
        sample_format = self._encoding.sample_format
        stored = _quantise(block, np.dtype(format_dtypes[sample_format.name]), self._encoding.bits)
        planes = np.ascontiguousarray(
            stored.T if sample_format.is_planar else stored.reshape(1, -1)
        )
        frame = av.AudioFrame.from_ndarray(planes, sample_format, self._encoding.layout)
        frame.sample_rate = self._encoding.rate
        frame.time_base = Fraction(1, self._encoding.rate)
        frame.pts = self._samples
        self._samples += len(block)
        self._mux(self.stream.encode(frame))

    def _mux(self, packets: "list[av.Packet[Any]]") -> None:
        rate = self._encoding.rate
        for packet in packets:
            if packet.pts is not None:
                middle = max(packet.pts + (packet.duration or 0) / 2, 0) / rate
                while self.jumps and self.jumps[0][0] <= middle + 0.001:
                    self._shift = round(self.jumps.popleft()[1] * rate)
                self._last_pts = max(packet.pts + self._shift, self._last_pts + 1)
                packet.pts = packet.dts = self._last_pts
            self._output.container.mux_one(packet)


def _quantise(block: Audio, dtype: np.dtype[Any], bits: int) -> Audio:
    if block.dtype.newbyteorder("=") == dtype and bits != 24:
        return block.astype(dtype, copy=False)
    if bits != 24:
        return from_float(to_float(block), dtype)
    # Encoders drop the low byte of 32 bits, so round and saturate at 24 first.
    steps = np.clip(np.rint(to_float(block) * np.float32(2**23)), -(2**23), 2**23 - 1)
    return steps.astype(np.int32) << 8
