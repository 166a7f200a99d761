"""Sound and spectrograms, small enough to go inside a page."""

import base64
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from unhiss import audio
from unhiss.dsp.samples import Floats
from unhiss.pages import data_uri
from unhiss.paths import os_errors

RANGE_DB = 60
COLOURS = ("#0a0f14", "#12283f", "#10596b", "#17948c", "#7fcb85", "#f2e27a", "#fffdf0")
_COLUMNS, _ROWS = 1200, 160
_WINDOW_SECONDS = 0.032
_JPEG_QUANTISER = "6"
_LOWEST_MP3_RATE = 32_000  # below it, the encoder drops the top of the hiss


def encoded_sound(sound: Floats, rate: int) -> str:
    """Base64 MP3, which every browser decodes."""
    with os_errors(tempfile.gettempdir(), "written"), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sound.mp3")
        coded_rate = max(rate, _LOWEST_MP3_RATE)
        audio.write(path, audio.resample(sound, rate, coded_rate).clip(-1, 1), coded_rate)
        return base64.b64encode(path.read_bytes()).decode()


def height_of(hertz: ArrayLike, rate: int) -> NDArray[np.float64]:
    """From 0 at the foot of a spectrogram to 1 at its top, on the mel scale."""
    return np.log1p(np.asarray(hertz) / 700) / np.log1p(rate / 2 / 700)


def spectrogram(sound: Floats, rate: int) -> NDArray[np.float64]:
    """`(rows, columns)` decibels of `(samples, channels)`, the highest band first."""
    size = round(_WINDOW_SECONDS * rate)
    padded = np.pad(sound.T, ((0, 0), (size // 2, size - size // 2)))
    centres = ((np.arange(_COLUMNS) + 0.5) * len(sound) / _COLUMNS).astype(int)
    frames = sliding_window_view(padded, size, axis=1)[:, centres]
    frames *= np.hanning(size).astype(np.float32)
    power = (np.abs(scipy.fft.rfft(frames)) ** 2).sum(axis=0)
    # Each row sums the share of every bin that lies within it.
    bin_edges = height_of(np.maximum(np.arange(power.shape[1] + 1) - 0.5, 0) * rate / size, rate)
    below = np.clip(
        (np.linspace(0, 1, _ROWS + 1)[:, None] - bin_edges[:-1]) / np.diff(bin_edges), 0, 1
    )
    return 10 * np.log10(np.diff(below, axis=0)[::-1] @ power.T + 1e-20)


def picture(decibels: NDArray[np.float64], top_db: float) -> str:
    """A spectrogram as the address of a JPEG."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS])
    places = np.linspace(top_db - RANGE_DB, top_db, len(stops))
    pixels = np.dstack([np.interp(decibels, places, primary) for primary in stops.T])
    frame = av.VideoFrame.from_ndarray(pixels.astype(np.uint8), "rgb24")
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuvj420p"
    encoder.time_base, encoder.thread_count = Fraction(1), 1
    encoder.options = {"qmin": _JPEG_QUANTISER, "qmax": _JPEG_QUANTISER, "flags": "+bitexact"}
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    return data_uri(b"".join(map(bytes, packets)), "image/jpeg")
