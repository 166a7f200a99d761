"""One optimiser step after another."""

import copy

import torch
from torch import Tensor, nn

from training.batches import Batch
from training.loss import Loss, Mix
from training.network import Network
from training.soap import Soap

_AVERAGED_STEPS = 600
_LONGEST_GRADIENT = 5.0  # about the median of one scene's


class Learner:
    """`average` follows the weights of `network`, without the jitter of single steps."""

    def __init__(self, network: Network, device: torch.device, mix: Mix, compiled: bool) -> None:
        self.network, self.device = network.to(device), device
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.loss = Loss(network.design.edges, mix).to(device)
        self.optimiser = Soap(network.parameters(), weight_decay=0.03)
        self._halved = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
        torch._dynamo.config.allow_rnn = True  # only to read the weights of one
        self._forward, self._errors = (
            torch.compile(part.forward, fullgraph=True, dynamic=False, disable=not compiled)
            for part in (self.network, self.loss)
        )

    def learn(self, batch: Batch, state: Tensor, rate: float, step: int) -> tuple[Tensor, Tensor]:
        """Learn from a batch. Returns its loss, and the network's state after it.

        One scene in ten has a gradient so long that it would drown out the rest, so each is clipped
        apart. A GPU, which one scene would leave idle, clips the batch as a whole.
        """
        size = 1 if self.device.type == "cpu" else len(state)
        parameters = [*self.network.parameters()]
        for values in parameters:
            values.grad = torch.zeros_like(values)
        parts = map(self._add_gradient, batch.split(size), state.split(size))
        errors, states = map(torch.cat, zip(*parts, strict=True))
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        share = max(1 / (1 + step / 10), 1 / _AVERAGED_STEPS)  # a short memory at first
        with torch.no_grad():
            torch._foreach_lerp_([*self.average.parameters()], parameters, share)
        return errors.mean(), states

    def _add_gradient(self, part: Batch, state: Tensor) -> tuple[Tensor, Tensor]:
        parameters = [*self.network.parameters()]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bool(self._halved)):
            *outputs, state = self._forward(part.levels, part.phases, part.keeps_room, state)
        errors = self._errors(*outputs, part)
        gradients = torch.autograd.grad(errors.mean(), parameters)
        length = nn.utils.get_total_norm(gradients, foreach=True)
        if length.isfinite():
            scale = 1 / max(length.item(), _LONGEST_GRADIENT)
            torch._foreach_add_([values.grad for values in parameters], gradients, alpha=scale)
        return errors.detach(), state.detach()
