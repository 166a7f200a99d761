"""A run's state as plain arrays, so that resuming never loads a pickle."""

import math
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from training.learner import Learner
from unhiss.errors import FileError
from unhiss.network.bands import Edges
from unhiss.network.design import Design
from unhiss.network.weights import VERSION_1_EDGES, from_version_1
from unhiss.paths import atomic

_VERSION = 2
Arrays = dict[str, np.ndarray]

# The order in which version 1 numbered its optimisers' parameters.
_VERSION_1_NAMES = [
    "place",
    "embed.weight",
    *(
        f"{layer}.{array}"
        for layer in (
            *("first_summary", "gather", "whole_memory", "scatter", "first_mix", "group_memory"),
            *("second_summary", "second_mix", "head"),
        )
        for array in (
            ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
            if "memory" in layer
            else ("weight", "bias")
        )
    ),
]


@dataclass(frozen=True)
class Checkpoint:
    """`arrays` has each parameter under `network/` and `average/`, and under the name of each of
    its optimiser's states, such as `momentum/`."""

    arrays: Arrays
    edges: Edges
    step: int
    best: float  # the least validation loss so far

    @staticmethod
    def of(learner: Learner, step: int, best: float) -> "Checkpoint":
        tensors = {f"average/{name}": value for name, value in learner.average.named_parameters()}
        for name, value in learner.network.named_parameters():
            states = learner.optimiser.state[value] | {"network": value}
            tensors |= {f"{role}/{name}": state for role, state in states.items()}
        arrays = {name: value.detach().cpu().numpy() for name, value in tensors.items()}
        return Checkpoint(arrays, learner.network.design.edges, step, best)

    @staticmethod
    def load(path: Path) -> "Checkpoint":
        try:
            with path.open("rb") as file, np.load(file) as stored:
                arrays = dict(stored)
            version, step, best = (arrays.pop(name).item() for name in ("version", "step", "best"))
            if version > _VERSION:
                raise FileError(f"{path}: is from a newer unhiss; upgrade to resume it")
            if version == 1:  # its best was of another loss
                return Checkpoint(_from_version_1(arrays), VERSION_1_EDGES, step, math.inf)
            edges = arrays.pop("edges")
            return Checkpoint(arrays, edges, step, best)
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise FileError(
                f"{path}: is not a whole checkpoint; delete it to start again"
            ) from error

    @property
    def design(self) -> Design:
        return Design.of(_under("network", self.arrays), self.edges)

    def save(self, path: Path) -> None:
        labels = {"version": _VERSION, "step": self.step, "best": self.best, "edges": self.edges}
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez(file, **labels, **self.arrays)

    def restore(self, learner: Learner) -> None:
        tensors = {name: torch.tensor(a, device=learner.device) for name, a in self.arrays.items()}
        for role in ("network", "average"):
            getattr(learner, role).load_state_dict(_under(role, tensors))
        for name, value in learner.network.named_parameters():
            for role, state in learner.optimiser.state[value].items():
                state.copy_(tensors.get(f"{role}/{name}", state))


def _from_version_1(arrays: Arrays) -> Arrays:
    """It had Muon for the hidden matrices, which keeps no variance, and AdamW for the rest.

    Their states grow by zeros, as the weights do.
    """
    by_role = {role: _under(role, arrays) for role in ("network", "average")}
    hidden = [name for name in _VERSION_1_NAMES if "weight" in name and "head" not in name]
    rest = [name for name in _VERSION_1_NAMES if name not in hidden]

    def states(optimiser: int, names: list[str], role: str) -> Arrays:
        return {name: arrays[f"{optimiser}/{i}/{role}"] for i, name in enumerate(names)}

    zeros = {name: np.zeros_like(values) for name, values in by_role["network"].items()}
    by_role["momentum"] = states(0, hidden, "momentum") | states(1, rest, "exp_avg")
    by_role["variance"] = zeros | states(1, rest, "exp_avg_sq")
    migrated = {
        f"{role}/{name}": values
        for role, named in by_role.items()
        for name, values in from_version_1(named).items()
    }
    variances = _under("variance", migrated)
    return migrated | {f"step/{n}": arrays["1/0/step"] * v.any() for n, v in variances.items()}


def _under(prefix: str, arrays: dict) -> dict:
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
