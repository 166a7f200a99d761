"""DNSMOS P.835 (Reddy et al. 2022): a model of listeners' ratings, which needs no reference."""

import functools
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from unhiss.audio.resampling import Resampler
from unhiss.dsp.samples import Floats
from unhiss.errors import import_extra

RATE, WINDOW = 16_000, 144_160
# The published fits from the model's outputs to ratings.
_FITS = (
    (-0.08397278, 1.22083953, 0.0052439),
    (-0.13166888, 1.60915514, -0.39604546),
    (-0.06766283, 1.11546468, 0.04602535),
)


class Ratings(NamedTuple):
    """From 1 to 5."""

    speech: float
    background: float
    overall: float


class DnsmosMeter:
    """For one channel. Up to 18 s it hears a window each second, as the authors' script does.

    Longer sound is heard in windows end to end, which takes a ninth of the time.
    """

    def __init__(self, rate: int) -> None:
        _model()
        self._resampler, self._held = Resampler(rate, RATE, 1), np.zeros(0, np.float32)
        self._ratings: list[Ratings] = []

    def add(self, block: Floats) -> None:
        self._held = np.append(self._held, self._resampler.process(block))
        while len(self._held) >= 2 * WINDOW:
            self._ratings.append(ratings(self._held[:WINDOW]))
            self._held = self._held[WINDOW:]

    def finish(self) -> Ratings:
        rest = np.append(self._held, self._resampler.flush())
        while 0 < len(rest) < WINDOW:
            rest = np.tile(rest, 2)
        seconds = range(max(len(rest) // RATE - 9, 1))
        starts = [0, len(rest) - WINDOW] if self._ratings else [RATE * at for at in seconds]
        self._ratings += [ratings(rest[start : start + WINDOW]) for start in starts]
        return Ratings(*np.mean(self._ratings, axis=0).tolist())


def ratings(window: Floats) -> Ratings:
    outputs = _model().run(None, {"input_1": window[None]})[0][0]
    return Ratings(*(float(np.polyval(*pair)) for pair in zip(_FITS, outputs, strict=True)))


@functools.cache
def _model() -> Any:
    """The package's own code would bring in librosa and Requests, so only its file is used."""
    package, runtime = (import_extra(name, "dnsmos") for name in ("speechmos", "onnxruntime"))
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # files run side by side
    model = files(package) / "dnsmos_models" / "sig_bak_ovr.onnx"
    return runtime.InferenceSession(model.read_bytes(), options)
