"""Signals as the measures take them: checked, unrounded, and read a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.dsp.samples import Doubles, Layout, as_samples
from unhiss.errors import AudioError

Signal = NDArray[np.floating[Any]]

BLOCK_SAMPLES = 1 << 15
DIGITAL_SILENCE = 1e-7  # of the reference's peak: under one step of 24-bit audio
_FAINTEST = 1e-15  # 300 dB under full scale; the square of much less would underflow


def as_signal(audio: ArrayLike, name: str) -> tuple[Signal, Layout]:
    """Like `as_samples`, but float64 stays float64, and an error says which input is at fault."""
    try:
        samples, layout = as_samples(audio)
    except AudioError as error:
        raise AudioError(f"{name}: {error}") from None
    if layout.dtype.kind != "f" or layout.dtype.itemsize <= samples.itemsize:
        return samples, layout
    doubles = np.asarray(audio, dtype=np.float64)
    return doubles.T if layout.channels_first else doubles.reshape(samples.shape), layout


def match_channels(signal: Signal, name: str, other: Signal, other_name: str) -> Signal:
    """`signal` with as many channels as `other`: mono is repeated, or several averaged to mono."""
    have, wanted = signal.shape[1], other.shape[1]
    if have in (1, wanted):
        return np.broadcast_to(signal, (len(signal), wanted))
    if wanted == 1:
        return signal.mean(axis=1, keepdims=True)
    raise AudioError(
        f"{name} has {have} channels and {other_name} has {wanted}; make them equal, or one mono"
    )


def is_silent(signal: Signal) -> bool:
    """Whether one channel holds nothing, or only a constant."""
    return signal.size == 0 or float(signal.max() - signal.min()) < _FAINTEST


def peak(signal: Signal) -> float:
    """The largest magnitude, found without a copy."""
    return max(float(signal.max()), -float(signal.min()))


def blocks(signal: Signal, length: int = BLOCK_SAMPLES, overlap: int = 0) -> Iterator[Doubles]:
    """Successive stretches in float64, so that a long signal is never copied whole."""
    for start in range(0, len(signal), length):
        yield np.asarray(signal[start : start + length + overlap], dtype=np.float64)


def dot(x: Doubles, y: Doubles) -> float:
    """Without BLAS, whose last digits depend on how many threads it has."""
    return float(np.einsum("i,i", x.ravel(), y.ravel()))


def energy(signal: Signal) -> float:
    """The sum of squares over all samples and channels."""
    return sum(dot(block, block) for block in blocks(signal))


def energy_envelope(signal: Signal, step: int) -> Doubles:
    """The energy of each whole run of `step` samples of one channel, less its mean."""
    runs = signal[: len(signal) // step * step].reshape(-1, step)
    rows = max(1, BLOCK_SAMPLES // step)
    return step * np.concatenate([block.var(axis=1) for block in blocks(runs, rows)])
