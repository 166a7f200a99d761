"""The layers of a small network. Each row is worked out alike, however many go with it."""

from typing import NamedTuple

import numpy as np

from unhiss.dsp.fastmath import sigmoid, tanh
from unhiss.dsp.kernel import inline, kernel
from unhiss.dsp.lanes import (
    DENSE_COLUMNS,
    LANES,
    ROWS,
    SHARED_COLUMNS,
    dense_tile,
    narrow_tile,
    shared_tile,
)
from unhiss.dsp.samples import Floats

_CACHE_LINE = 64


class Linear(NamedTuple):
    weights: Floats  # in the order that they are read
    bias: Floats


def aligned(values: Floats) -> Floats:
    """A copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(values.size + _CACHE_LINE, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    placed = room[start : start + values.size].reshape(values.shape)
    placed[:] = values
    return placed


def shared_layer(weights: Floats, bias: Floats) -> Linear:
    """`(outputs, inputs)` weights, for `apply_shared`. The outputs are a multiple of `LANES`."""
    wide = len(bias) // SHARED_COLUMNS * SHARED_COLUMNS
    tiles = [
        part.reshape(-1, columns, weights.shape[1]).transpose(0, 2, 1).ravel()
        for part, columns in ((weights[:wide], SHARED_COLUMNS), (weights[wide:], LANES))
    ]
    return Linear(aligned(np.concatenate(tiles)), aligned(bias))


def dense_layer(weights: Floats, bias: Floats) -> Linear:
    """`(outputs, inputs)` weights, for `apply_dense`, which pads the outputs to `len(layer.bias)`.

    Each is used once a frame, so memory sets the speed: they are rounded to bfloat16, in pairs.
    """
    padding = (0, -len(bias) % DENSE_COLUMNS)
    rounded = (np.pad(weights, (padding, (0, 0))).copy().view(np.uint32) + 0x8000) >> 16
    shape = (-1, DENSE_COLUMNS // LANES // 2, 2, LANES, weights.shape[1])
    tiles = rounded.reshape(shape).transpose(0, 4, 1, 2, 3)
    pairs = np.ascontiguousarray(tiles[..., 0, :] << 16 | tiles[..., 1, :])
    return Linear(aligned(pairs.view(np.float32).ravel()), aligned(np.pad(bias, padding)))


@kernel
def apply_shared(layer: Linear, x: Floats, start: int, out: Floats) -> None:
    """On each row of `x`, from column `start` on, into those of `out`. There are `ROWS` or more."""
    outputs, x_stride, out_stride = len(layer.bias), x.shape[1], out.shape[1]
    inputs, column = len(layer.weights) // outputs, 0
    while column < outputs:
        is_wide = outputs - column >= SHARED_COLUMNS
        weights, bias = layer.weights[column * inputs :], layer.bias[column:]
        for first in range(0, len(x), ROWS):
            row = min(first, len(x) - ROWS)  # the last tile may overlap the one before
            source, target = x[row, start:], out[row, column:]
            if is_wide:
                shared_tile(weights, bias, inputs, source, x_stride, target, out_stride)
            else:
                narrow_tile(weights, bias, inputs, source, x_stride, target, out_stride)
        column += SHARED_COLUMNS if is_wide else LANES


@kernel
def apply_dense(layer: Linear, x: Floats, out: Floats) -> None:
    """A matrix times a vector."""
    inputs = 2 * len(layer.weights) // len(layer.bias)
    for column in range(0, len(layer.bias), DENSE_COLUMNS):
        weights = layer.weights[column * inputs // 2 :]
        dense_tile(weights, layer.bias[column:], inputs, x, 0, out[column:], 0)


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
