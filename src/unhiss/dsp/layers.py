"""The layers of a small network, in 16-bit fixed point, which is twice as fast as floats.

Inputs and outputs count steps of `STEP`, and saturate at ±32. Each output's weights are scaled so
that its sum can never overflow. Sums are exact, so no row depends on those that it is taken with.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp import lanes
from unhiss.dsp.fastmath import clip, tanh
from unhiss.dsp.kernel import f32, fusable, inline, kernel
from unhiss.dsp.lanes import DEPTH, LANES, LARGEST, ROWS, WIDTH
from unhiss.dsp.samples import Floats

Shorts = NDArray[np.int16]

ONE = 1024
STEP = f32(1 / ONE)
_CACHE_LINE = 64
_CACHED_ROWS = 8 * ROWS  # so that the inputs stay in the fastest cache


class Layer(NamedTuple):
    weights: Shorts  # in the order that they are read
    terms: Floats  # rows: what one weight stands for in each output, its bias, and its least value


class Lstm(NamedTuple):
    """With a row of state for each row of a frame."""

    of_input: Layer
    of_hidden: Layer
    hidden: Shorts
    cell: Floats
    gates: Floats  # of as many frames as fill a tile: their inputs are multiplied at once
    is_backward: bool

    @staticmethod
    def start(of_input: Layer, of_hidden: Layer, rows: int, is_backward: bool) -> "Lstm":
        frames = -(-ROWS // rows)
        gates = aligned(np.zeros((frames * rows, of_input.terms.shape[1]), np.float32))
        cell = aligned(gates[:rows, ::4])
        return Lstm(of_input, of_hidden, cell.astype(np.int16), cell, gates, is_backward)


def linear_layer(weights: Floats, bias: Floats, *, relu: bool = False) -> Layer:
    """Of `(outputs, inputs)` weights. The outputs are a multiple of `LANES`."""
    return _layer(weights, 1, ONE * bias, least=0 if relu else -LARGEST)


def lstm_layer(weights: Floats, bias: Floats) -> Layer:
    """What an LSTM's input, or its last output, adds to its gates, which are in PyTorch's order."""
    halves = np.repeat([0.5, 0.5, 1, 0.5], len(bias) // 4).astype(np.float32)  # see `_sigmoid`
    return _layer(halves[:, None] * weights, STEP, halves * bias, least=-np.inf)


@fusable
def linear(layer: Layer, inputs: tuple[Shorts, ...], plus: Shorts | None = None) -> Shorts:
    """Of each row of the `inputs`, side by side. Each is contiguous and of even width. A layer
    with a ReLU may have something to add after it."""
    out = np.empty((len(inputs[0]), LANES * len(layer.weights)), np.int16)
    _multiply(layer.weights, layer.terms, inputs, plus, out)
    return out


@fusable
def add_lstm(lstm: Lstm, x: Shorts) -> None:
    """Add to `x`, which has the rows of one frame after another, what the LSTM makes of it."""
    of_input, of_hidden, hidden, cell, gates, is_backward = lstm
    _add_lstm(
        (of_input.weights, of_input.terms),
        (of_hidden.weights, of_hidden.terms),
        hidden,
        cell,
        gates,
        is_backward,
        x,
    )


def aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(values.size + _CACHE_LINE, values.dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    placed = room[start : start + values.size].reshape(values.shape)
    placed[:] = values
    return placed


@inline
def fixed_point(x: float) -> np.int32:
    return np.int32(np.rint(clip(x, -31.0, 31.0) * f32(ONE)))


def _layer(weights: Floats, step: float, bias: Floats, least: float) -> Layer:
    sizes, most_sum = np.abs(weights), 2**31 / (LARGEST + 1) - weights.shape[1]
    scale = np.maximum(sizes.max(axis=1) / LARGEST, sizes.sum(axis=1) / most_sum) + f32(1e-15)
    whole = np.rint(weights / scale[:, None]).astype(np.int16)
    tiles = whole.reshape(-1, LANES, weights.shape[1] // DEPTH, DEPTH).swapaxes(1, 2)
    terms = np.array([step * scale, bias, np.full_like(bias, least)], np.float32)
    return Layer(aligned(tiles.reshape(len(tiles), -1)), aligned(terms))


@kernel
def _multiply(
    weights: Shorts, terms: Floats, inputs: tuple[Shorts, ...], plus: Any, out: Any
) -> None:
    rows, columns = out.shape
    tiled, wide = rows - rows % ROWS, columns - columns % WIDTH
    for start in range(0, tiled, _CACHED_ROWS):
        for column in range(0, wide, WIDTH):
            for row in range(start, min(start + _CACHED_ROWS, tiled), ROWS):
                lanes.tile(weights, terms, inputs, plus, out, row, column)
        for column in range(wide, columns, LANES):
            for row in range(start, min(start + _CACHED_ROWS, tiled), ROWS):
                lanes.narrow_tile(weights, terms, inputs, plus, out, row, column)
    for row in range(tiled, rows):
        for column in range(0, wide, WIDTH):
            lanes.row_tile(weights, terms, inputs, plus, out, row, column)
        for column in range(wide, columns, LANES):
            lanes.narrow_row_tile(weights, terms, inputs, plus, out, row, column)


@kernel
def _add_lstm(
    of_input: tuple[Shorts, Floats],
    of_hidden: tuple[Shorts, Floats],
    hidden: Shorts,
    cell: Floats,
    gates: Floats,
    is_backward: bool,
    x: Shorts,
) -> None:
    for done in range(0, len(x), len(gates)):
        part = x[_next_rows(len(x), done, len(gates), is_backward)]
        _multiply(of_input[0], of_input[1], (part,), None, gates[: len(part)])
        for at in range(0, len(part), len(cell)):
            frame = _next_rows(len(part), at, len(cell), is_backward)
            own = gates[frame]
            _multiply(of_hidden[0], of_hidden[1], (hidden,), own, own)
            _step_cells(own, hidden, cell, part[frame])


@inline
def _next_rows(rows: int, done: int, count: int, is_backward: bool) -> slice:
    first = rows - done - count if is_backward else done
    return slice(max(first, 0), first + count)


@inline
def _step_cells(gates: Floats, hidden: Shorts, cell: Floats, frame: Shorts) -> None:
    rows, size = cell.shape
    for row in range(rows):
        for i in range(4 * size):
            gates[row, i] = tanh(gates[row, i])
    for row in range(rows):
        write, keep, new = gates[row], gates[row, size:], gates[row, 2 * size :]
        read = gates[row, 3 * size :]
        for i in range(size):
            written = _sigmoid(write[i]) * new[i] + 1e-20  # lest a cell turn denormal
            cell[row, i] = value = _sigmoid(keep[i]) * cell[row, i] + written
            output = np.int32(np.rint(f32(ONE) * _sigmoid(read[i]) * tanh(value)))
            hidden[row, i] = output
            frame[row, i] = min(np.int32(frame[row, i] + output), np.int32(LARGEST))


@inline
def _sigmoid(tanh_of_half: float) -> float:
    return 0.5 + 0.5 * tanh_of_half
