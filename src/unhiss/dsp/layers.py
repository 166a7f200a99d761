"""The layers of a small network, one frame at a time."""

from typing import NamedTuple

import numpy as np

from unhiss.dsp.fastmath import sigmoid, tanh
from unhiss.dsp.kernel import kernel
from unhiss.dsp.lanes import LANES, add_product, halves, load, spread, store
from unhiss.dsp.samples import Floats

_ROWS = 4  # of results in registers at once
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
    blocks = weights.reshape(-1, _ROWS, weights.shape[1]).transpose(0, 2, 1)
    columns = np.broadcast_to(bias.reshape(len(weights), -1), (len(weights), LANES))
    return Linear(aligned(blocks), aligned(columns))


def dense_layer(weights: Floats, bias: Floats) -> Linear:
    """`(outputs, inputs)` weights, for `apply_dense`.

    Each is used once a frame, so memory sets the speed: they are rounded to bfloat16, in pairs.
    """
    rounded = (np.ascontiguousarray(weights).view(np.uint32) + 0x8000) >> 16
    blocks = rounded.reshape(-1, _ROWS // 2, 2, LANES, weights.shape[1]).transpose(0, 4, 1, 2, 3)
    pairs = blocks[..., 0, :] << 16 | blocks[..., 1, :]
    return Linear(aligned(np.ascontiguousarray(pairs).view(np.float32)), aligned(bias))


@kernel
def apply_shared(layer: Linear, x: Floats, out: Floats) -> None:
    """One layer on each of 16 lanes. `x` and `out` are `(channels, LANES)`, flattened."""
    at, weights = np.uint64(0), layer.weights
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for row in range(0, len(layer.bias), _ROWS * LANES):
        a, b = load(layer.bias, row), load(layer.bias, row + LANES)
        c, d = load(layer.bias, row + 2 * LANES), load(layer.bias, row + 3 * LANES)
        for i in range(len(x) // LANES):
            inputs = load(x, i * LANES)
            a = add_product(a, inputs, spread(weights[at]))
            b = add_product(b, inputs, spread(weights[at + one]))
            c = add_product(c, inputs, spread(weights[at + two]))
            d = add_product(d, inputs, spread(weights[at + three]))
            at += four
        store(out, row, a)
        store(out, row + LANES, b)
        store(out, row + 2 * LANES, c)
        store(out, row + 3 * LANES, d)


@kernel
def apply_dense(layer: Linear, x: Floats, out: Floats) -> None:
    """A matrix times a vector."""
    at = 0
    for row in range(0, len(layer.bias), _ROWS * LANES):
        a, b = load(layer.bias, row), load(layer.bias, row + LANES)
        c, d = load(layer.bias, row + 2 * LANES), load(layer.bias, row + 3 * LANES)
        for i in range(len(x)):
            value = spread(x[i])
            first, second = halves(load(layer.weights, at))
            third, fourth = halves(load(layer.weights, at + LANES))
            a, b = add_product(a, value, first), add_product(b, value, second)
            c, d = add_product(c, value, third), add_product(d, value, fourth)
            at += 2 * LANES
        store(out, row, a)
        store(out, row + LANES, b)
        store(out, row + 2 * LANES, c)
        store(out, row + 3 * LANES, d)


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
