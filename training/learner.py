"""One optimiser step after another."""

import copy

import torch
from torch import nn

from training.batches import Batch
from training.loss import loss
from training.muon import Muon

_CHUNK_FRAMES = 96
_AVERAGED_BATCHES = 100


class Learner:
    """Muon for the hidden matrices, which it trains faster, and AdamW for the rest.

    `average` follows the weights of `network`, without the jitter of single steps.
    """

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.network, self._device = network.to(device), device
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        named = dict(network.named_parameters())
        hidden = [name for name in named if "weight" in name and "head" not in name]
        rest = [value for name, value in named.items() if name not in hidden]
        self.optimisers = [
            Muon([named[name] for name in hidden], weight_decay=0.03),
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
        ]
        capabilities = torch.cpu.get_capabilities()
        self._halved = device.type == "cpu" and capabilities.get("avx512_bf16", False)

    def learn(self, batch: Batch, rate: float) -> float:
        """Learn from a batch, a second and a half at a time, and return its mean loss."""
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
        features, truth, is_live = (part.to(self._device) for part in batch)
        state, losses = (None, None), []
        precision = torch.bfloat16 if self._halved else torch.float32
        for start in range(0, len(features), _CHUNK_FRAMES):
            chunk = slice(start, start + _CHUNK_FRAMES)
            with torch.autocast("cpu", enabled=self._halved):
                logits, state = self.network(features[chunk].to(precision), state)
            error = loss(logits, truth[chunk], None if start else is_live)
            self.network.zero_grad()
            error.backward()
            if nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
                for optimiser in self.optimisers:
                    optimiser.step()
            state = tuple((hidden.detach(), cell.detach()) for hidden, cell in state)
            losses.append(error.item())
        self._update_average()
        return sum(losses) / len(losses)

    @torch.no_grad()
    def judge(self, batch: Batch) -> float:
        """The loss of the averaged weights."""
        features, truth, is_live = (part.to(self._device) for part in batch)
        return loss(self.average(features)[0], truth, is_live).item()

    def _update_average(self) -> None:
        adam = self.optimisers[1]
        steps = float(adam.state[adam.param_groups[0]["params"][0]]["step"])
        share = max(1 / (1 + steps / 40), 1 / _AVERAGED_BATCHES)  # a short memory at first
        for mean, value in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(value.detach(), share)
