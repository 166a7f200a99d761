"""What files and pipes share: a description of their sound, and its frames as arrays."""

import errno
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np
from av.stream import Disposition
from numpy.typing import DTypeLike

from unhiss.audio.chunks import Chunks
from unhiss.audio.demuxing import Demuxer, SharedFile
from unhiss.audio.timeline import Timeline
from unhiss.dsp.samples import MAX_MAGNITUDE, Audio, Floats, check_channels, check_rate, to_float
from unhiss.errors import AudioError, FileError


@dataclass(frozen=True)
class Sound:
    """How sound is stored."""

    rate: int
    layout: av.AudioLayout
    codec: str
    depth: str  # s8, s16, s24, s32, f32 or f64: the least that holds it
    demuxer: str = ""
    block_align: int = 0

    @staticmethod
    def of_samples(rate: int, layout: av.AudioLayout, dtype: DTypeLike) -> "Sound":
        """Sound that comes from no file, and so has no codec to keep."""
        bits = 8 * np.dtype(dtype).itemsize
        depth = f"s{min(bits, 32)}"
        if np.dtype(dtype).kind == "f":
            depth = "f64" if bits > 32 else "f32"
        return Sound(rate, layout, "pcm_s64le", depth)


class Source(ABC):
    """One sound track. Its tags and the streams beside it are in `demuxer` and `chunks`.

    `seconds` is an estimate. `notes` say how the sound was changed to make it one track.
    """

    def __init__(self, name: str, sound: Sound, seconds: float | None) -> None:
        self.name, self.sound, self.seconds = name, sound, seconds
        self.demuxer: Demuxer | None = None
        self.stream: av.AudioStream | None = None
        self.chunks: Chunks | None = None
        self.timeline = Timeline()
        self.notes: list[str] = []

    @abstractmethod
    def blocks(self) -> Iterator[Floats]: ...

    @cached_property
    def bit_rate(self) -> int:
        """The mean, in bits a second."""
        return (self.stream.codec_context.bit_rate or 0) if self.stream else 0


def open_demuxer(file: SharedFile, name: str, cleanup: ExitStack, **options: str) -> Demuxer:
    try:
        return cleanup.enter_context(Demuxer(file, **options))
    except av.FFmpegError as error:
        raise unknown_format(name) from error
    except OSError as error:
        if error.errno != errno.EINVAL:  # a seek to where a wrong size points
            raise
        raise unknown_format(name) from error


def unknown_format(name: str) -> FileError:
    return FileError(f"{name}: is not audio or video in a known format, or is cut short or damaged")


def sound_stream(demuxer: Demuxer, name: str, track: int | None) -> av.AudioStream:
    """Track number `track`, or else the one that a player would take."""
    streams = demuxer.container.streams.audio
    if not streams:
        raise FileError(f"{name}: has no sound track")
    check_track(name, track, len(streams))
    stream = streams[track - 1] if track else max(streams, key=_preference)
    decoder = stream.codec_context
    if decoder and decoder.sample_rate:
        check_limits(name, decoder.sample_rate, decoder.channels)
    if not _can_decode(stream):
        raise FileError(
            f"{name}: holds no sound that can be decoded, or is cut short; export it again"
        )
    return stream


def check_track(name: str, track: int | None, tracks: int) -> None:
    if track and track > tracks:
        choice = "leave out --track" if tracks == 1 else f"choose from 1 to {tracks}"
        raise FileError(f"{name}: has no sound track {track}, only {tracks}; {choice}")


def _preference(stream: av.AudioStream) -> tuple[bool, bool]:
    return _can_decode(stream), Disposition.default in stream.disposition


def _can_decode(stream: av.AudioStream) -> bool:
    decoder = stream.codec_context
    return bool(decoder and decoder.sample_rate and decoder.format)


def describe(decoder: av.AudioCodecContext, demuxer: str, block_align: int = 0) -> Sound:
    codec = decoder.codec.canonical_name
    return Sound(decoder.sample_rate, decoder.layout, codec, _depth(decoder), demuxer, block_align)


def check_limits(name: str, rate: int, channels: int) -> None:
    try:
        check_channels(channels)
        check_rate(rate)
    except AudioError as error:
        raise FileError(f"{name}: {error}") from error


def frame_samples(name: str, frame: av.AudioFrame) -> Floats:
    """Contiguous float32 `(samples, channels)`."""
    if frame.format.name == "s64":  # which PyAV makes no array of
        count = frame.samples * frame.layout.nb_channels
        stored: Audio = np.frombuffer(bytes(frame.planes[0]), np.int64, count)
    else:
        stored = frame.to_ndarray()
    with np.errstate(over="ignore", invalid="ignore"):
        samples = to_float(stored)
    if stored.dtype.kind == "f" and not np.abs(samples).max(initial=0) <= MAX_MAGNITUDE:
        raise FileError(f"{name}: holds NaN or a sample past ±{MAX_MAGNITUDE:g}; export it again")
    if frame.format.is_planar:
        return np.ascontiguousarray(samples.T)
    return samples.reshape(frame.samples, -1)


def _depth(decoder: av.AudioCodecContext) -> str:
    codec, sample = decoder.codec, decoder.format.packed.name
    if not codec.lossless:
        return "s16"
    if sample != "s32":
        return {"u8": "s8", "s16": "s16", "flt": "f32"}.get(sample, "f64")
    if codec.name == "flac" and decoder.extradata:
        bits = (int.from_bytes(decoder.extradata[12:14]) >> 4 & 31) + 1  # in STREAMINFO
        return "s32" if bits > 24 else "s24"
    return "s32" if "32" in codec.name else "s24"
