"""The network in PyTorch. `unhiss.network` runs the same thing without it.

Time comes first in every tensor, then the batch. Complex numbers are pairs on the last axis.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad

from training.lstm import lstm
from unhiss.network.bands import FILTERED_BINS, GROUP
from unhiss.network.design import (
    ASSESSMENTS,
    BACKWARD_TAPS,
    LIVE_INPUTS,
    LIVE_TAPS,
    MARGIN,
    WINDOW,
    Design,
    Size,
)
from unhiss.network.features import (
    LEVEL_FEATURES,
    PITCH_SHARPNESS,
    POSTERIOR,
    PRIOR,
    SHAPE,
    pitch_combs,
)


class Answer(NamedTuple):
    """Of one pass."""

    logits: Tensor  # (frames, batch, bands), of the gains
    taps: Tensor  # (frames, batch, taps, 2, FILTERED_BINS)


class Block(nn.Module):
    """Layers shared by the groups of bands, which hear from their neighbours and from the whole."""

    def __init__(self, groups: int, size: Size) -> None:
        super().__init__()
        _, width, summary, whole = size
        self.first_summary = nn.Linear(width, summary)
        self.gather = nn.Linear(groups * summary, whole)
        self.whole_memory = nn.LSTM(whole, whole)
        self.scatter = nn.Linear(whole, groups * summary)
        self.first_mix = nn.Linear(width + 4 * summary, width)
        self.group_memory = nn.LSTM(width, width)
        self.second_summary = nn.Linear(width, summary)
        self.second_mix = nn.Linear(width + 4 * summary, width)
        self.state_sizes = [2 * whole, 2 * groups * width]

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`x` is `(frames, batch, groups, width)`. Returns it, the whole, and the next state."""
        whole_state, group_state = state.split(self.state_sizes, dim=1)
        summary = self.first_summary(x)
        whole = _relu(self.gather(summary.flatten(2)))
        whole, whole_state = _remember(self.whole_memory, whole, whole_state)
        global_context = self.scatter(whole).view_as(summary)
        x = x + _relu(self.first_mix(_with_context(x, summary, global_context)))
        x, group_state = _remember(self.group_memory, x, group_state)
        x = x + _relu(self.second_mix(_with_context(x, self.second_summary(x), global_context)))
        return x, whole, torch.cat([whole_state, group_state], dim=1)


class Pass(nn.Module):
    """Once through the frames, in the order that they are given."""

    def __init__(self, groups: int, size: Size, inputs: int, taps: int) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, size.width, bias=False)
        self.place = nn.Parameter(0.1 * torch.randn(groups, size.width))
        self.room = nn.Parameter(torch.zeros(size.width))
        self.blocks = nn.ModuleList(Block(groups, size) for _ in range(size.blocks))
        self.head = nn.Linear(size.width, 2 * GROUP * (1 + taps))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.state_size = sum(sum(block.state_sizes) for block in self.blocks)

    def forward(self, inputs: Tensor, keeps_room: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        """The first block's channels, the head's outputs, the whole, and the next state."""
        x = self.embed(inputs)
        x = _relu(x + (self.place + keeps_room[:, None, None] * self.room).to(x.dtype))
        states, channels = list(state.chunk(len(self.blocks), dim=1)), []
        for number, block in enumerate(self.blocks):
            x, whole, states[number] = block(x, states[number])
            channels.append(x)
        return channels[0], self.head(x), whole, torch.cat(states, dim=1)


class Network(nn.Module):
    """A live pass, and a backward one that starts from the first live block."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.live = Pass(design.groups, design.live, LIVE_INPUTS, LIVE_TAPS)
        self.state_size = self.live.state_size
        if size := design.backward:
            self.backward = Pass(design.groups, size, design.backward_inputs, BACKWARD_TAPS)
            self.guess = nn.Linear(design.live.width, 2 * GROUP)
            self.assessment = nn.Linear(size.whole, ASSESSMENTS)
            self.state_size += self.backward.state_size
        for name, values in zip(("combs", "pitch_scores"), pitch_combs(), strict=True):
            self.register_buffer(name, torch.from_numpy(values), persistent=False)

    def forward(
        self, levels: Tensor, phases: Tensor, keeps_room: Tensor, state: Tensor
    ) -> tuple[list[Answer], Tensor | None, Tensor]:
        """The live and the backward answer and the guess, the assessments, and the state.

        `phases` has one frame more.
        """
        inputs, phases = _live_inputs(levels, phases), _in_all_bands(phases, levels)
        split = self.live.state_size
        x, head, _, live_state = self.live(inputs, keeps_room, state[:, :split])
        live = _answer(head, levels, 2 * levels[..., PRIOR])
        if not self.design.backward:
            return [live], None, live_state

        guess = _answer(self.guess(x), levels, 2 * levels[..., PRIOR])
        logits = guess.logits.detach()
        heard = [logits.clamp(-8, 8) / 4, self._harmonics(levels, logits)]
        features = torch.cat([levels, phases[:-1], phases[1:, ..., :2], torch.stack(heard, -1)], -1)
        inputs = torch.cat([x, _grouped(features).to(x.dtype)], dim=-1).flip(0)
        _, head, whole, backward_state = self.backward(inputs, keeps_room, state[:, split:])
        answers = [live, _answer(head.flip(0), levels, guess.logits), guess]
        assessments = self.assessment(whole).flip(0).float()
        return answers, assessments, torch.cat([live_state, backward_state], dim=1)

    @torch.no_grad()
    def listen(self, levels: Tensor, phases: Tensor, keeps_room: Tensor, state: Tensor) -> Tensor:
        """The state after the live pass alone has heard these frames."""
        split = self.live.state_size
        *_, after = self.live(_live_inputs(levels, phases), keeps_room, state[:, :split])
        return torch.cat([after, state[:, split:]], dim=1)

    def _harmonics(self, levels: Tensor, logits: Tensor) -> Tensor:
        """Where the harmonics lie, by the pitches that fit what the guess keeps."""
        low = slice(FILTERED_BINS)
        root = (levels[..., low, SHAPE] + 0.5 * logsigmoid(logits[..., low])).exp()
        root = root / (root.norm(dim=-1, keepdim=True) + 1e-9)
        pitches = (PITCH_SHARPNESS * (root @ self.pitch_scores.T).float()).softmax(-1)
        return pad((pitches @ self.combs).float(), (0, levels.shape[2] - FILTERED_BINS))


def _live_inputs(levels: Tensor, phases: Tensor) -> Tensor:
    padded = pad(levels, (0, 0, MARGIN, MARGIN)).flatten(2)
    windows = padded.unfold(2, WINDOW * LEVEL_FEATURES, GROUP * LEVEL_FEATURES)
    return torch.cat([windows, _grouped(_in_all_bands(phases[:-1], levels))], dim=-1)


def _in_all_bands(phases: Tensor, levels: Tensor) -> Tensor:
    return pad(phases, (0, 0, 0, levels.shape[2] - FILTERED_BINS))


def _grouped(features: Tensor) -> Tensor:
    return features.unflatten(2, (-1, GROUP)).flatten(3)


def _answer(head: Tensor, levels: Tensor, logits: Tensor) -> Answer:
    """The head corrects `logits`, with an offset and a trust in the posterior SNR."""
    offset, trust = head[..., : 2 * GROUP].flatten(2).unflatten(2, (-1, 2)).float().unbind(-1)
    taps = head[:, :, : FILTERED_BINS // GROUP, 2 * GROUP :].unflatten(
        3, (head.shape[3] // (2 * GROUP) - 1, 2, GROUP)
    )
    logits = logits + 2 * (offset + trust * levels[..., POSTERIOR])
    return Answer(logits, taps.permute(0, 1, 3, 4, 2, 5).flatten(4))


def _remember(memory: nn.LSTM, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """`x` plus what the LSTM makes of it, and the next state."""
    rows = x.flatten(1, -2)
    before = [part.reshape(rows.shape[1:]).to(x.dtype) for part in state.chunk(2, dim=1)]
    if x.is_cpu and torch.compiler.is_compiling():
        names = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
        weights = [getattr(memory, name).to(x.dtype) for name in names]
        remembered, *after, _ = lstm(rows, weights, *(part.contiguous() for part in before))
    else:
        remembered, after = memory(rows, [part[None] for part in before])
    state = torch.cat([part.detach().reshape(len(state), -1) for part in after], dim=1)
    return x + remembered.view_as(x), state


def _with_context(x: Tensor, summary: Tensor, global_context: Tensor) -> Tensor:
    """Each group beside the summaries of the group below, itself and the one above."""
    group = torch.arange(x.shape[2], device=x.device)[:, None]
    below = summary.roll(1, 2) * (group > 0).to(x.dtype)
    above = summary.roll(-1, 2) * (group < len(group) - 1).to(x.dtype)
    return torch.cat([x, below, summary, above, global_context], dim=-1)


def _relu(x: Tensor) -> Tensor:
    """Compiled for a processor, the mask that `Tensor.relu` keeps takes longer than the layer."""
    return (x + x.abs()) * 0.5
