"""A run's state as plain arrays, so that resuming never loads a pickle."""

import zipfile
from pathlib import Path

import numpy as np
import torch

from training.learner import Learner
from unhiss.audio import atomic
from unhiss.errors import FileError

VERSION = 1


def save_checkpoint(path: Path, learner: Learner, step: int, best: float) -> None:
    tensors = {
        f"{role}/{name}": value
        for role in ("network", "average")
        for name, value in getattr(learner, role).state_dict().items()
    }
    for number, optimiser in enumerate(learner.optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    arrays = {name: value.cpu().numpy() for name, value in tensors.items()}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, version=VERSION, step=step, best=best, **arrays)


def load_checkpoint(path: Path, learner: Learner) -> tuple[int, float]:
    """Put `learner` back as it was. Returns the step, and the best validation loss so far."""
    try:
        with np.load(path) as stored:
            arrays = {name: torch.from_numpy(stored[name]) for name in stored}
        if arrays["version"] != VERSION:
            raise FileError(f"{path}: is from a newer unhiss; upgrade to resume it")
        for role in ("network", "average"):
            getattr(learner, role).load_state_dict(_under(role, arrays))
        for number, optimiser in enumerate(learner.optimisers):
            count = len(optimiser.param_groups[0]["params"])
            state = {index: _under(f"{number}/{index}", arrays) for index in range(count)}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return int(arrays["step"]), float(arrays["best"])
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, zipfile.BadZipFile) as error:
        raise FileError(f"{path}: is not a whole checkpoint; delete it to start again") from error


def _under(prefix: str, arrays: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
