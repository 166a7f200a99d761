"""The layers of a small network, one frame at a time."""

from typing import NamedTuple

import numpy as np

from unhiss.dsp.fastmath import sigmoid, tanh
from unhiss.dsp.kernel import kernel
from unhiss.dsp.lanes import (
    BLOCK,
    LANES,
    ROWS,
    add_number_times_halves,
    add_vector_times_numbers,
    load,
    store,
)
from unhiss.dsp.samples import Floats

_CACHE_LINE = 64


class Linear(NamedTuple):
    weights: Floats  # in the order that they are read
    bias: Floats


def aligned(values: Floats) -> Floats:
    """A flat copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(values.size + _CACHE_LINE, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    copy = room[start : start + values.size]
    copy[:] = values.reshape(-1)
    return copy


def shared_layer(weights: Floats, bias: Floats) -> Linear:
    """`(outputs, inputs)` weights, for `apply_shared`. `bias` may have a column for each lane."""
    blocks = weights.reshape(-1, ROWS, weights.shape[1]).transpose(0, 2, 1)
    columns = np.broadcast_to(bias.reshape(len(weights), -1), (len(weights), LANES))
    return Linear(aligned(blocks), aligned(columns))


def dense_layer(weights: Floats, bias: Floats) -> Linear:
    """`(outputs, inputs)` weights, for `apply_dense`.

    Each is used once a frame, so memory sets the speed: they are rounded to bfloat16, in pairs.
    """
    rounded = (np.ascontiguousarray(weights).view(np.uint32) + 0x8000) >> 16
    blocks = rounded.reshape(-1, ROWS // 2, 2, LANES, weights.shape[1]).transpose(0, 4, 1, 2, 3)
    pairs = blocks[..., 0, :] << 16 | blocks[..., 1, :]
    return Linear(aligned(np.ascontiguousarray(pairs).view(np.float32)), aligned(bias))


@kernel
def apply_shared(layer: Linear, x: Floats, out: Floats) -> None:
    """One layer on each of 16 lanes. `x` and `out` are `(channels, LANES)`, flattened."""
    at = 0
    for row in range(0, len(layer.bias), BLOCK):
        sums = load(layer.bias, row)
        for i in range(len(x) // LANES):
            sums = add_vector_times_numbers(sums, x, i * LANES, layer.weights, at)
            at += ROWS
        store(out, row, sums)


@kernel
def apply_dense(layer: Linear, x: Floats, out: Floats) -> None:
    """A matrix times a vector."""
    at = 0
    for row in range(0, len(layer.bias), BLOCK):
        sums = load(layer.bias, row)
        for i in range(len(x)):
            sums = add_number_times_halves(sums, x, i, layer.weights, at)
            at += BLOCK // 2
        store(out, row, sums)


@kernel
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


@kernel
def add_rectified(values: Floats, kept: float, x: Floats) -> None:
    """ReLU of `values`, onto `kept` of `x`."""
    for i in range(len(x)):
        x[i] = kept * x[i] + max(values[i], 0.0)
