"""One optimiser step after another."""

import copy

import torch
from torch import Tensor, nn

from training.batches import Batch
from training.loss import Loss, Mix
from training.muon import Muon
from training.network import Network

_AVERAGED_STEPS = 600


class Learner:
    """Muon for the hidden matrices, which it trains faster, and AdamW for the rest.

    `average` follows the weights of `network`, without the jitter of single steps.
    """

    def __init__(self, network: Network, device: torch.device, mix: Mix, compiled: bool) -> None:
        self.network, self.device = network.to(device), device
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.loss = Loss(network.design.edges, mix).to(device)
        self._halved = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
        named = dict(network.named_parameters())
        hidden = {name: named[name] for name in named if is_hidden_matrix(name)}
        rest = [value for name, value in named.items() if name not in hidden]
        precision = torch.bfloat16 if self._halved else torch.float32
        self.optimisers = [
            Muon(hidden.values(), weight_decay=0.03, precision=precision),
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
        ]
        torch._dynamo.config.allow_rnn = True  # only to read the weights of one
        self._forward, self._errors = (
            torch.compile(part.forward, fullgraph=True, dynamic=False, disable=not compiled)
            for part in (self.network, self.loss)
        )

    def optimiser_of(self, name: str) -> torch.optim.Optimizer:
        return self.optimisers[0 if is_hidden_matrix(name) else 1]

    def learn(self, batch: Batch, state: Tensor, rate: float, step: int) -> tuple[Tensor, Tensor]:
        """Learn from a batch. Returns its loss, and the network's state after it."""
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
        self.network.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bool(self._halved)):
            *outputs, state = self._forward(batch.levels, batch.phases, batch.keeps_room, state)
        errors = self._errors(*outputs, batch)
        errors.mean().backward()
        if nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            for optimiser in self.optimisers:
                optimiser.step()
        share = max(1 / (1 + step / 10), 1 / _AVERAGED_STEPS)  # a short memory at first
        with torch.no_grad():
            torch._foreach_lerp_([*self.average.parameters()], [*self.network.parameters()], share)
        return errors.detach().mean(), state


def is_hidden_matrix(name: str) -> bool:
    return "weight" in name and not any(last in name for last in ("head", "guess", "assessment"))
