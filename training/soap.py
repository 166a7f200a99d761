"""SOAP (Vyas et al. 2024): Adam, along the principal axes of each matrix's gradients."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM_STEPS, _VARIANCE_STEPS, _TURN_EVERY_STEPS = 14, 100, 20
_SIDES = ("row", "column")

State = dict[str, Tensor]


class Soap(torch.optim.Optimizer):
    """Vectors have no axes to turn and no decay, so they get plain Adam."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})
        for values in self.param_groups[0]["params"]:
            state = self.state[values]
            state["step"] = torch.zeros(())
            state["momentum"], state["variance"] = values.new_zeros(2, *values.shape)
            for side, size in zip(_SIDES, values.shape if values.ndim == 2 else (), strict=False):
                state[f"{side}_covariance"] = values.new_zeros(size, size)
                state[f"{side}_axes"] = torch.eye(size, device=values.device)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        group = self.param_groups[0]
        for values in group["params"]:
            state, gradient = self.state[values], values.grad
            state["step"] += 1
            state["momentum"].lerp_(gradient, 1 / _MOMENTUM_STEPS)
            if values.ndim == 2:
                rows, columns = _principal_axes(state, gradient)
                turned = (rows.T @ matrix @ columns for matrix in (state["momentum"], gradient))
                direction = rows @ _whitened(state, *turned) @ columns.T
                direction += group["weight_decay"] * values
            else:
                direction = _whitened(state, state["momentum"], gradient)
            values.sub_(direction, alpha=group["lr"])


def _whitened(state: State, momentum: Tensor, gradient: Tensor) -> Tensor:
    """The limit only acts where the variance is still young, as after an older checkpoint."""
    _follow(state, "variance", gradient**2)
    return (momentum / (state["variance"].sqrt() + 1e-12)).clamp(-1, 1)


def _principal_axes(state: State, gradient: Tensor) -> tuple[Tensor, Tensor]:
    """Of the rows and of the columns. When they are found anew, the variance moves over to them."""
    step = int(state["step"])
    for side, matrix in zip(_SIDES, (gradient, gradient.T), strict=True):
        _follow(state, f"{side}_covariance", matrix @ matrix.T)
        if step % _TURN_EVERY_STEPS == 0 or step in (1, 4, 10):
            axes = torch.linalg.eigh(state[f"{side}_covariance"].double()).eigenvectors.float()
            shares = (axes.T @ state[f"{side}_axes"]) ** 2
            variance = state["variance"] if side == "row" else state["variance"].T
            variance.copy_(shares @ variance)
            state[f"{side}_axes"] = axes
    return state["row_axes"], state["column_axes"]


def _follow(state: State, name: str, latest: Tensor) -> None:
    state[name].lerp_(latest, 1 / min(int(state["step"]), _VARIANCE_STEPS))
