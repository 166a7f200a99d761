"""One pass of the network through some frames. Arrays have a row for each group of each frame."""

import functools
from typing import Any, NamedTuple

import numpy as np

from unhiss.dsp.kernel import fusable, kernel
from unhiss.dsp.layers import Layer, Lstm, Shorts, add_lstm, linear, linear_layer, lstm_layer
from unhiss.network.inputs import marks
from unhiss.network.weights import Weights


class Block(NamedTuple):
    """Layers shared by the groups of bands, which hear from their neighbours and from the whole."""

    first_summary: Layer
    gather: Layer
    whole_memory: Lstm
    scatter: Layer
    first_mix: Layer
    group_memory: Lstm
    second_summary: Layer
    second_mix: Layer


class Pass(NamedTuple):
    """It keeps its state from one run to the next."""

    groups: int
    embed: Layer
    blocks: tuple[Block, ...]
    head: Layer

    @staticmethod
    def start(weights: Weights, name: str, keeps_room: bool, guesses: bool = False) -> "Pass":
        """The live pass only `guesses` for the backward one, with its first block."""
        groups, is_backward = weights.design.groups, name == "backward"

        def layer(block: int, key: str) -> Any:
            path, rows = f"{name}.blocks.{block}.{key}", 1 if key == "whole_memory" else groups
            if key.endswith("memory"):
                return Lstm.start(*_lstm_layers(weights, path), rows, is_backward)
            return _layer(weights, path)

        def block(number: int) -> Block:
            return Block._make(layer(number, key) for key in Block._fields)

        blocks = tuple(map(block, range(1 if guesses else getattr(weights.design, name).blocks)))
        head = _layer(weights, "guess" if guesses else f"{name}.head")
        return Pass(groups, _embedding(weights, name, keeps_room), blocks, head)


@fusable
def run_pass(network: Pass, inputs: Shorts) -> tuple[Shorts, Shorts, Shorts]:
    """The groups' channels, the head's outputs, and each frame's channels of the whole spectrum."""
    x = whole = linear(network.embed, (inputs,))
    for block in network.blocks:
        x, whole = _run_block(block, network.groups, x)
    return x, linear(network.head, (x,)), whole


@fusable
def _run_block(block: Block, groups: int, x: Shorts) -> tuple[Shorts, Shorts]:
    summary = linear(block.first_summary, (x,))
    whole = linear(block.gather, (summary.reshape(len(x) // groups, groups * summary.shape[1]),))
    add_lstm(block.whole_memory, whole)
    global_context = linear(block.scatter, (whole,)).reshape(summary.shape)
    x = _mix(block.first_mix, groups, x, summary, global_context)
    add_lstm(block.group_memory, x)
    summary = linear(block.second_summary, (x,))
    return _mix(block.second_mix, groups, x, summary, global_context), whole


@fusable
def _mix(layer: Layer, groups: int, x: Shorts, summary: Shorts, global_context: Shorts) -> Shorts:
    below, above = np.empty(summary.shape, np.int16), np.empty(summary.shape, np.int16)
    _neighbours(summary, groups, below, above)
    return linear(layer, (x, below, summary, above, global_context), x)


@kernel
def _neighbours(summary: Shorts, groups: int, below: Shorts, above: Shorts) -> None:
    for first in range(0, len(summary), groups):
        last = first + groups - 1
        for i in range(summary.shape[1]):
            below[first, i] = above[last, i] = 0
        for row in range(first, last):
            for i in range(summary.shape[1]):
                below[row + 1, i], above[row, i] = summary[row, i], summary[row + 1, i]


@functools.lru_cache(maxsize=128)
def _layer(weights: Weights, name: str) -> Layer:
    matrix, bias = (weights.arrays[f"{name}.{key}"] for key in ("weight", "bias"))
    return linear_layer(matrix, bias, relu=name.endswith(("gather", "mix")))


@functools.lru_cache(maxsize=32)
def _lstm_layers(weights: Weights, name: str) -> tuple[Layer, Layer]:
    def layer(part: str) -> Layer:
        return lstm_layer(
            *(weights.arrays[f"{name}.{key}_{part}_l0"] for key in ("weight", "bias"))
        )

    return layer("ih"), layer("hh")


@functools.lru_cache(maxsize=16)
def _embedding(weights: Weights, name: str, keeps_room: bool) -> Layer:
    """Each group's place is the weight of the input that marks that group."""
    matrix, place, room = (
        weights.arrays[f"{name}.{key}"] for key in ("embed.weight", "place", "room")
    )
    places = np.pad(place.T, ((0, 0), (0, marks(len(place)) - len(place))))
    return linear_layer(np.hstack([matrix, places]), keeps_room * room, relu=True)
