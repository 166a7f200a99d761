"""The layers of a small network.

Products are taken in 16-bit integers, which is twice as fast as in floats. Each call scales its
inputs to `_LOUDEST`, and each output's weights are scaled so that its sum can never overflow.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fastmath import sigmoid, tanh
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.lanes import (
    DENSE_COLUMNS,
    DEPTH,
    LANES,
    ROWS,
    SHARED_COLUMNS,
    dense_tile,
    narrow_tile,
    shared_tile,
)
from unhiss.dsp.samples import Floats

Shorts = NDArray[np.int16]

_CACHE_LINE = 64
_LOUDEST = f32(8191)


class Linear(NamedTuple):
    weights: Shorts  # in the order that they are read
    steps: Floats  # what one of those stands for, in each output
    bias: Floats


def aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(values.size + _CACHE_LINE, values.dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    placed = room[start : start + values.size].reshape(values.shape)
    placed[:] = values
    return placed


def shared_layer(weights: Floats, bias: Floats) -> Linear:
    """`(outputs, inputs)` weights, for `apply_shared`. The outputs are a multiple of `LANES`."""
    return _layer(weights, bias, SHARED_COLUMNS)


def dense_layer(weights: Floats, bias: Floats) -> Linear:
    """`(outputs, inputs)` weights, for `apply_dense`, which gives `len(layer.bias)` outputs."""
    padding = (0, -len(bias) % DENSE_COLUMNS)
    return _layer(np.pad(weights, (padding, (0, 0))), np.pad(bias, padding), DENSE_COLUMNS)


def _layer(weights: Floats, bias: Floats, columns: int) -> Linear:
    sizes, most_sum = np.abs(weights), 2**31 / _LOUDEST - weights.shape[1]
    steps = np.maximum(sizes.max(axis=1) / 32767, sizes.sum(axis=1) / most_sum) + f32(1e-15)
    whole, wide = np.rint(weights / steps[:, None]).astype(np.int16), len(bias) // columns * columns
    tiles = [
        part.reshape(-1, width, weights.shape[1] // DEPTH, DEPTH).swapaxes(1, 2).ravel()
        for part, width in ((whole[:wide], columns), (whole[wide:], LANES))
    ]
    return Linear(aligned(np.concatenate(tiles)), aligned(steps), aligned(bias))


@kernel
def apply_shared(
    layer: Linear, x: Floats, start: int | np.int64, out: Floats, scratch: Shorts
) -> None:
    """On each row of `x`, from column `start` on, into those of `out`. There are `ROWS` or more."""
    outputs, stride, column = len(layer.bias), out.shape[1], 0
    inputs, peak = len(layer.weights) // outputs, 1e-9
    for row in range(len(x)):
        peak = _peak(x[row, start : start + inputs], peak)
    for row in range(len(x)):
        _round(x[row, start : start + inputs], _LOUDEST / peak, scratch[row * inputs :])
    while column < outputs:
        is_wide, step = outputs - column >= SHARED_COLUMNS, peak / _LOUDEST
        weights, steps, bias = (
            layer.weights[column * inputs :],
            layer.steps[column:],
            layer.bias[column:],
        )
        for first in range(0, len(x), ROWS):
            row = min(first, len(x) - ROWS)  # the last tile may overlap the one before
            source, target = scratch[row * inputs :], out[row, column:]
            if is_wide:
                shared_tile(weights, steps, bias, source, inputs, step, target, stride)
            else:
                narrow_tile(weights, steps, bias, source, inputs, step, target, stride)
        column += SHARED_COLUMNS if is_wide else LANES


@kernel
def apply_dense(layer: Linear, x: Floats, out: Floats, scratch: Shorts) -> None:
    """A matrix times a vector."""
    inputs = len(layer.weights) // len(layer.bias)
    peak = _peak(x[:inputs], 1e-9)
    _round(x[:inputs], _LOUDEST / peak, scratch)
    for column in range(0, len(layer.bias), DENSE_COLUMNS):
        weights, steps, bias = (
            layer.weights[column * inputs :],
            layer.steps[column:],
            layer.bias[column:],
        )
        dense_tile(weights, steps, bias, scratch, inputs, peak / _LOUDEST, out[column:], 0)


@inline
def _peak(values: Floats, least: float) -> float:
    """Floats with no sign are in the order of their bits, and a loop over integers vectorises."""
    bits = np.float32(least).view(np.int32)
    for i in range(len(values)):
        bits = max(bits, np.int32(np.float32(values[i]).view(np.int32) & 0x7FFFFFFF))
    return f32(np.int32(bits).view(np.float32))


@inline
def _round(values: Floats, scale: float, into: Shorts) -> None:
    for i in range(len(values)):
        into[i] = np.int32(np.rint(values[i] * scale))


@inline
def advance_lstm(gates: Floats, cell: Floats, hidden: Floats, x: Floats) -> None:
    """Update an LSTM from its gates' inputs, in PyTorch's order, and add its output to `x`."""
    n = len(cell)
    write, keep, new, read = gates[:n], gates[n:], gates[2 * n :], gates[3 * n :]
    for i in range(n):
        value = sigmoid(keep[i]) * cell[i] + sigmoid(write[i]) * tanh(new[i])
        cell[i] = value if abs(value) > 1e-10 else 0.0  # a cell must not fade into denormals
    for i in range(n):
        hidden[i] = sigmoid(read[i]) * tanh(cell[i])
    for i in range(n):
        x[i] += hidden[i]
