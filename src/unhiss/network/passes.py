"""One pass of the network through some frames."""

import functools
from typing import NamedTuple

import numpy as np

from unhiss.dsp.fastmath import copy
from unhiss.dsp.kernel import inline, kernel
from unhiss.dsp.layers import (
    Linear,
    advance_lstm,
    aligned,
    apply_dense,
    apply_shared,
    dense_layer,
    shared_layer,
)
from unhiss.dsp.samples import Floats
from unhiss.network.weights import Weights


class Block(NamedTuple):
    """Layers shared by the groups of bands, which hear from their neighbours and from the whole."""

    first_summary: Linear
    gather: Linear
    whole_memory: Linear
    scatter: Linear
    first_mix: Linear
    group_memory: Linear
    second_summary: Linear
    second_mix: Linear


class State(NamedTuple):
    """Of a block. Inputs that a layer takes together lie side by side."""

    # A row for each group: the LSTM's output, x, the summaries of the group below, itself and the
    # one above, and what the whole reports to it.
    groups: Floats
    group_cells: Floats
    whole: Floats  # the LSTM's output, and its input
    whole_cell: Floats
    summaries: Floats
    group_out: Floats
    whole_out: Floats


class Pass:
    """The pass `name` of `weights`. It keeps its state from one call to the next."""

    def __init__(self, weights: Weights, name: str, keeps_room: bool) -> None:
        self._embed, self._blocks, self._head = _layers(weights, name)
        self._place = weights.arrays[f"{name}.place"] + keeps_room * weights.arrays[f"{name}.room"]
        groups, (_, width, summary, whole) = len(self._place), getattr(weights.design, name)
        dense = max(len(layer.bias) for layer in self._blocks[0])
        shapes = [
            *((groups, 2 * width + 4 * summary), (groups, width), (2 * whole,), (whole,)),
            *((groups, summary), (groups, 4 * width), (dense,)),
        ]
        self._states = [
            State(*(aligned(np.zeros(shape, np.float32)) for shape in shapes)) for _ in self._blocks
        ]

    def run(self, inputs: Floats) -> tuple[Floats, Floats]:
        """From `(frames, groups, inputs)` to each group's channels, and the head's outputs."""
        x = np.empty((len(inputs), *self._place.shape), np.float32)
        head = np.empty((*x.shape[:2], len(self._head.bias)), np.float32)
        _embed(self._embed, self._place, inputs, x)
        for block, state in zip(self._blocks, self._states, strict=True):
            _run_block(block, state, x)
        _apply_head(self._head, x, head)
        return x, head


@functools.lru_cache(maxsize=8)
def _layers(weights: Weights, name: str) -> tuple[Linear, list[Block], Linear]:
    def arrays(layer: str) -> tuple[Floats, Floats]:
        found = {
            key.rpartition(".")[2]: values
            for key, values in weights.arrays.items()
            if key.startswith(f"{name}.{layer}.")
        }
        if "weight" in found:
            return found["weight"], found.get("bias", np.zeros(len(found["weight"]), np.float32))
        matrix = np.hstack([found["weight_hh_l0"], found["weight_ih_l0"]])
        return matrix, found["bias_hh_l0"] + found["bias_ih_l0"]

    def block(number: int) -> Block:
        lay_outs = dict.fromkeys(("gather", "whole_memory", "scatter"), dense_layer)
        return Block._make(
            lay_outs.get(layer, shared_layer)(*arrays(f"blocks.{number}.{layer}"))
            for layer in Block._fields
        )

    blocks = [block(number) for number in range(getattr(weights.design, name).blocks)]
    return shared_layer(*arrays("embed")), blocks, shared_layer(*arrays("head"))


@kernel
def _embed(layer: Linear, place: Floats, inputs: Floats, x: Floats) -> None:
    for t in range(len(x)):
        apply_shared(layer, inputs[t], 0, x[t])
        for group in range(len(place)):
            for i in range(place.shape[1]):
                x[t, group, i] = max(x[t, group, i] + place[group, i], 0.0)


@kernel
def _apply_head(layer: Linear, x: Floats, head: Floats) -> None:
    for t in range(len(x)):
        apply_shared(layer, x[t], 0, head[t])


@kernel
def _run_block(block: Block, state: State, x: Floats) -> None:
    groups, out, width = state.groups, state.group_out, x.shape[2]
    for t in range(len(x)):
        for group in range(len(groups)):
            copy(x[t, group], groups[group, width:])
        _summarise(block.first_summary, state)
        _hear_whole(block, state)
        _mix(block.first_mix, state)

        apply_shared(block.group_memory, groups, 0, out)
        for group in range(len(groups)):
            advance_lstm(out[group], state.group_cells[group], groups[group], groups[group, width:])
        _summarise(block.second_summary, state)
        _mix(block.second_mix, state)
        for group in range(len(groups)):
            copy(groups[group, width : 2 * width], x[t, group])


@kernel
def _summarise(layer: Linear, state: State) -> None:
    """Each group's summary, beside its own channels and those of its neighbours."""
    groups, summaries, width = state.groups, state.summaries, state.group_cells.shape[1]
    apply_shared(layer, groups, width, summaries)
    for group in range(len(groups)):
        for other in range(max(group - 1, 0), min(group + 2, len(groups))):
            at = 2 * width + (other - group + 1) * summaries.shape[1]
            copy(summaries[other], groups[group, at:])


@inline
def _hear_whole(block: Block, state: State) -> None:
    out, whole, size = (
        state.whole_out,
        state.whole[len(state.whole_cell) :],
        state.summaries.shape[1],
    )
    apply_dense(block.gather, state.summaries[0], out)  # which reads on through all the rows
    for i in range(len(whole)):
        whole[i] = max(out[i], 0.0)
    apply_dense(block.whole_memory, state.whole, out)
    advance_lstm(out, state.whole_cell, state.whole, whole)
    apply_dense(block.scatter, whole, out)
    for group in range(len(state.groups)):
        copy(out[group * size : (group + 1) * size], state.groups[group, -size:])


@kernel
def _mix(layer: Linear, state: State) -> None:
    width = state.group_cells.shape[1]
    apply_shared(layer, state.groups, width, state.group_out)
    for group in range(len(state.groups)):
        x, mixed = state.groups[group, width:], state.group_out[group]
        for i in range(width):
            x[i] += max(mixed[i], 0.0)
