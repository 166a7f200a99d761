"""One optimiser step after another."""

import copy
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from training.batches import Batch
from training.loss import Loss
from training.network import Network
from training.soap import Soap

_AVERAGED_STEPS = 600
_LONGEST_GRADIENT = 32.0  # any shorter, and the rare scenes that lose a voice teach too little


class Learner:
    """`average` follows the weights of `network`, without the jitter of single steps."""

    def __init__(self, network: Network, device: torch.device, compiled: bool) -> None:
        self.network, self.device = network.to(device), device
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.loss = Loss(network.design.edges).to(device)
        self.optimiser = Soap(network.parameters(), weight_decay=0.03)
        self._uses_bfloat16 = device.type == "cuda" or torch.cpu.get_capabilities().get(
            "avx512_bf16"
        )
        self._threads = ThreadPoolExecutor(torch.get_num_threads(), initializer=_start_thread)
        self._forward, self._errors = (
            torch.compile(part.forward, fullgraph=True, dynamic=False, disable=not compiled)
            for part in (self.network, self.loss)
        )

    def learn(self, batch: Batch, state: Tensor, rate: float, step: int) -> tuple[Tensor, Tensor]:
        """Learn from a batch. Returns its loss, and the network's state after it.

        A few scenes have gradients so long that they would drown out the rest, so each is clipped
        apart. A GPU, which one scene would leave idle, clips the batch as a whole.
        """
        size = 1 if self.device.type == "cpu" else len(state)
        parts = self._threads.map(self._gradient, batch.split(size), state.split(size))
        gradients, errors, states = zip(*parts, strict=True)
        parameters = [*self.network.parameters()]
        total = sum(gradients).split([values.numel() for values in parameters])
        for values, gradient in zip(parameters, total, strict=True):
            values.grad = gradient.view_as(values)
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        share = max(1 / (1 + step / 10), 1 / _AVERAGED_STEPS)  # a short memory at first
        with torch.no_grad():
            torch._foreach_lerp_([*self.average.parameters()], parameters, share)
        return torch.stack(errors).mean(), torch.cat(states)

    def _gradient(self, part: Batch, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Clipped, as one vector. With the loss, and the next state."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bool(self._uses_bfloat16)):
            *outputs, state = self._forward(part.levels, part.phases, part.keeps_room, state)
        error = self._errors(*outputs, part).mean()
        gradients = torch.autograd.grad(error, [*self.network.parameters()])
        gradient = torch.cat([values.ravel() for values in gradients])
        gradient /= gradient.norm().clamp(min=_LONGEST_GRADIENT)
        return gradient.nan_to_num_(), error.detach(), state.detach()


def _start_thread() -> None:
    """A scene to each core is faster than all cores on each scene."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch._dynamo.config.allow_rnn = True  # only to read the weights of one
