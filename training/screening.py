"""Measurements that say whether a clip is fit to learn from."""

import functools
import importlib.metadata
from typing import Any

import numpy as np
from scipy import signal

from unhiss.audio import resample
from unhiss.dsp.samples import Floats

LEVELS_A_SECOND = 50
_GATED_DB = 65  # a pause this deep was silenced afterwards, and says nothing of the noise


def levels_db(audio: Floats, rate: int) -> Floats:
    """The level of each 20 ms above 80 Hz, against that of the loud ones."""
    voice = signal.sosfilt(signal.butter(4, 80, "highpass", fs=rate, output="sos"), audio)
    size = rate // LEVELS_A_SECOND
    padded = np.pad(voice, (0, size), mode="reflect" if len(voice) > 1 else "constant")
    power = padded[: len(padded) // size * size].reshape(-1, size).var(axis=1)
    levels = 10 * np.log10(power + 1e-20)
    return (levels - np.quantile(levels, 0.9)).astype(np.float32)


def pause_depth_db(levels: Floats) -> float:
    """How far the quietest moments lie under the speech."""
    return -float(np.quantile(levels[levels > -_GATED_DB], 0.05))


def fastest_fall_db(levels: Floats) -> float:
    """The steepest fall in 100 ms. In a room, it is at most 6 dB over RT60 in seconds."""
    return float((levels[:-5] - levels[5:].clip(-_GATED_DB)).max(initial=0))


def clipped_share(audio: Floats) -> float:
    return float(np.mean(np.abs(audio) > 0.99 * np.abs(audio).max()))


def holds_speech(audio: Floats, rate: int) -> bool:
    """Whether Silero's detector hears a quarter of a second of it in the first ten."""
    samples = np.pad(resample(audio[: 10 * rate], rate, 16_000), (64, 0))
    state, heard = np.zeros((2, 1, 128), np.float32), 0
    for start in range(0, len(samples) - 576, 512):
        inputs = {"input": samples[None, start : start + 576], "sr": np.array(16_000)}
        probability, state = _detector().run(None, inputs | {"state": state})
        heard += probability.item() > 0.7
    return heard >= 8


@functools.cache
def _detector() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    package = importlib.metadata.distribution("silero-vad")
    return onnxruntime.InferenceSession(
        package.locate_file("silero_vad/data/silero_vad.onnx"), options
    )
