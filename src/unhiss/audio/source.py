"""What files and pipes share: a description of their sound, and its frames as arrays."""

from dataclasses import dataclass

import av
import numpy as np

from unhiss.dsp.samples import MAX_MAGNITUDE, Floats, check_channels, check_rate, to_float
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
