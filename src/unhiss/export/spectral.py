"""From a hop of samples to a spectrum and back, as in `dsp.spectral` and `dsp.centring`."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.centring import OFFSET_FRAMES
from unhiss.dsp.stft import Stft
from unhiss.export.state import State
from unhiss.export.tensors import Complex, Tensor, concatenate, maximum, minimum, pad, where

Estimator = Callable[[Complex], tuple[Complex, Tensor]]
"""From a spectrum to the cleaned one, and its gains."""


def through_spectrum(samples: Tensor, stft: Stft, estimator: Estimator, state: State) -> Tensor:
    """The hop before `samples`, cleaned. Frames overlap by half."""
    hop, window = stft.hop, stft.window
    held, tail = state.part(hop), state.part(hop)
    frame = concatenate(held, state.update(held, samples)) * window
    span = _span(frame)
    weights = span * window
    mean = (frame * weights).sum() / ((weights * weights).sum() + 1e-30)

    centred = frame - mean * weights
    spectrum, gain = estimator(_fourier(Complex(centred, 0.0 * span), stft.size)[: hop + 1])
    frame = _inverse(spectrum, stft.size) + gain[:1] * _wander(mean, state) * window
    frame = frame * span * stft.synthesis_window
    state.update(tail, frame[hop:])
    return tail + frame[:hop]


def _span(frame: Tensor) -> Tensor:
    """Ones from the first sample that is not zero to the last."""
    is_sound, axis = Tensor("Sign", abs(frame)), np.array(0)
    counts = (Tensor("CumSum", is_sound, axis, reverse=reverse) for reverse in (0, 1))
    return minimum(*counts, 1.0)


def _wander(mean: Tensor, state: State) -> Tensor:
    """The part of a frame's mean that is not a DC offset."""
    offset, count, has_mean = state.part(1), state.part(1), abs(mean) > 0.0
    count = state.update(count, where(has_mean, minimum(count + 1.0, OFFSET_FRAMES), count))
    offset = state.update(offset, where(has_mean, offset + (mean - offset) / count, offset))
    return minimum(maximum(mean - offset, -abs(mean)), abs(mean))


def _fourier(x: Complex, size: int) -> Complex:
    """One Cooley-Tukey step, as products of small matrices, which every runtime does well."""
    rows = max(n for n in range(1, math.isqrt(size) + 1) if size % n == 0)
    width = size // rows
    x = x.map(lambda part: part.reshape(rows, width).transpose()) @ _roots(rows, rows, rows)
    x = (x * _roots(width, rows, size)).map(Tensor.transpose) @ _roots(width, width, width)
    return x.map(lambda part: part.transpose().reshape(size))


def _inverse(spectrum: Complex, size: int) -> Tensor:
    # Each bin but the two at the ends also stands for its mirror image.
    weights = np.pad(np.full(size // 2 - 1, 2.0), 1, constant_values=1) / size
    whole = spectrum.conjugate().scaled(weights).map(lambda part: pad(part, 0, size // 2 - 1))
    return _fourier(whole, size).real


def _roots(rows: int, width: int, order: int) -> NDArray[np.complex128]:
    return np.exp(-2j * np.pi * np.outer(np.arange(rows), np.arange(width)) / order)
