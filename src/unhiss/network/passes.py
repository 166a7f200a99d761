"""One pass of the network through some frames."""

import functools
from typing import NamedTuple

import numpy as np

from unhiss.dsp.binding import Bound
from unhiss.dsp.fastmath import copy
from unhiss.dsp.kernel import inline, kernel
from unhiss.dsp.layers import (
    Linear,
    Shorts,
    advance_lstm,
    aligned,
    apply_dense,
    apply_shared,
    dense_layer,
    shared_layer,
)
from unhiss.dsp.samples import Floats
from unhiss.network.design import Size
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
    all_summaries: Floats  # the same memory, in one row
    scratch: Shorts


class Outputs(NamedTuple):
    """Of each frame."""

    x: Floats  # each group's channels
    head: Floats
    whole: Floats  # the channels of the whole spectrum


class Pass:
    """The pass `name` of `weights`. It keeps its state from one call to the next."""

    def __init__(self, weights: Weights, name: str, keeps_room: bool) -> None:
        embed, blocks, head = _layers(weights, name)
        place = weights.arrays[f"{name}.place"] + keeps_room * weights.arrays[f"{name}.room"]
        groups, size = len(place), getattr(weights.design, name)
        widest = max(
            len(embed.weights) // size.width, 2 * size.width + 4 * size.summary, size.whole
        )
        scratch = np.empty(groups * widest, np.int16)
        self._embed = Bound(_embed, embed, place, scratch)
        self._head = Bound(_apply_head, head, scratch)
        self._blocks = [
            Bound(_run_block, b, _blank_state(b, groups, size, scratch)) for b in blocks
        ]
        self._shapes = place.shape, (groups, len(head.bias)), (size.whole,)

    def run(self, inputs: Floats) -> Outputs:
        """Of `(frames, groups, inputs)`."""
        x, head, whole = [np.empty((len(inputs), *shape), np.float32) for shape in self._shapes]
        self._embed(inputs, x)
        for block in self._blocks:
            block(x, whole)
        self._head(x, head)
        return Outputs(x, head, whole)


def _blank_state(block: Block, groups: int, size: Size, scratch: Shorts) -> State:
    def zeros(*shape: int) -> Floats:
        return aligned(np.zeros(shape, np.float32))

    summaries = zeros(groups, size.summary)
    return State(
        groups=zeros(groups, 2 * size.width + 4 * size.summary),
        group_cells=zeros(groups, size.width),
        whole=zeros(2 * size.whole),
        whole_cell=zeros(size.whole),
        summaries=summaries,
        group_out=zeros(groups, 4 * size.width),
        whole_out=zeros(max(len(layer.bias) for layer in block)),
        all_summaries=summaries.ravel(),
        scratch=scratch,
    )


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
def _embed(layer: Linear, place: Floats, scratch: Shorts, inputs: Floats, x: Floats) -> None:
    for t in range(len(x)):
        apply_shared(layer, inputs[t], np.int64(0), x[t], scratch)
        for group in range(len(place)):
            for i in range(place.shape[1]):
                x[t, group, i] = max(x[t, group, i] + place[group, i], 0.0)


@kernel
def _apply_head(layer: Linear, scratch: Shorts, x: Floats, head: Floats) -> None:
    for t in range(len(x)):
        apply_shared(layer, x[t], np.int64(0), head[t], scratch)


@kernel
def _run_block(block: Block, state: State, x: Floats, whole: Floats) -> None:
    groups, out, width = state.groups, state.group_out, x.shape[2]
    for t in range(len(x)):
        for group in range(len(groups)):
            copy(x[t, group], groups[group, width:])
        _summarise(block.first_summary, state)
        _hear_whole(block, state)
        copy(state.whole[whole.shape[1] :], whole[t])
        _mix(block.first_mix, state)

        apply_shared(block.group_memory, groups, np.int64(0), out, state.scratch)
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
    apply_shared(layer, groups, width, summaries, state.scratch)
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
    apply_dense(block.gather, state.all_summaries, out, state.scratch)
    for i in range(len(whole)):
        whole[i] = max(out[i], 0.0)
    apply_dense(block.whole_memory, state.whole, out, state.scratch)
    advance_lstm(out, state.whole_cell, state.whole, whole)
    apply_dense(block.scatter, whole, out, state.scratch)
    for group in range(len(state.groups)):
        copy(out[group * size : (group + 1) * size], state.groups[group, -size:])


@kernel
def _mix(layer: Linear, state: State) -> None:
    width = state.group_cells.shape[1]
    apply_shared(layer, state.groups, width, state.group_out, state.scratch)
    for group in range(len(state.groups)):
        x, mixed = state.groups[group, width:], state.group_out[group]
        for i in range(width):
            x[i] += max(mixed[i], 0.0)
