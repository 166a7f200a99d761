"""The live pass through one frame, as in `network.passes`."""

import numpy as np

from unhiss.export.state import State
from unhiss.export.tensors import Tensor, concatenate, relu, sigmoid, tanh
from unhiss.network.weights import Weights


def live_pass(inputs: Tensor, weights: Weights, keeps_room: bool, state: State) -> Tensor:
    """From each group's inputs to its head's outputs."""
    arrays, groups = weights.arrays, weights.design.groups

    def linear(name: str, x: Tensor) -> Tensor:
        return x @ arrays[f"{name}.weight"].T + arrays[f"{name}.bias"]

    def remember(name: str, x: Tensor, rows: int) -> Tensor:
        """`x` plus what an LSTM makes of it."""
        matrix = np.hstack([arrays[f"{name}.weight_hh_l0"], arrays[f"{name}.weight_ih_l0"]])
        bias, size = arrays[f"{name}.bias_hh_l0"] + arrays[f"{name}.bias_ih_l0"], len(matrix) // 4
        hidden, cell = state.part(rows, size), state.part(rows, size)
        gates = concatenate(hidden, x) @ matrix.T + bias
        write, keep, new, read = (
            Tensor("Slice", gates, [i * size], [(i + 1) * size], [1]) for i in range(4)
        )
        cell = state.update(cell, sigmoid(keep) * cell + sigmoid(write) * tanh(new))
        return x + state.update(hidden, sigmoid(read) * tanh(cell))

    def mix(name: str, x: Tensor, summary: Tensor, whole: Tensor) -> Tensor:
        below, above = (np.eye(groups, k=shift) @ summary for shift in (-1, 1))
        return x + relu(linear(name, concatenate(x, below, summary, above, whole)))

    place = arrays["live.place"] + keeps_room * arrays["live.room"]
    x = relu(inputs @ arrays["live.embed.weight"].T + place)
    for number in range(weights.design.live.blocks):
        block = f"live.blocks.{number}"
        summary = linear(f"{block}.first_summary", x)
        whole = relu(linear(f"{block}.gather", summary.reshape(1, -1)))
        whole = remember(f"{block}.whole_memory", whole, 1)
        whole = linear(f"{block}.scatter", whole).reshape(groups, -1)
        x = mix(f"{block}.first_mix", x, summary, whole)
        x = remember(f"{block}.group_memory", x, groups)
        x = mix(f"{block}.second_mix", x, linear(f"{block}.second_summary", x), whole)
    return linear("live.head", x)
