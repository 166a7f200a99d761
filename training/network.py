"""The network in PyTorch. `unhiss.stages.network` runs the same thing without it."""

import torch
from torch import Tensor, nn

from unhiss.stages.features import FEATURES, POSTERIOR, PRIOR
from unhiss.stages.weights import GROUP, GROUPS, MARGIN, SUMMARY, WHOLE, WIDTH, WINDOW

State = tuple[tuple[Tensor, Tensor] | None, ...]


class PriorNetwork(nn.Module):
    """Layers shared by 16 groups of bands, which hear from their neighbours and from the whole."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(WINDOW * FEATURES, WIDTH, bias=False)
        self.place = nn.Parameter(0.1 * torch.randn(GROUPS, WIDTH))
        self.first_summary = nn.Linear(WIDTH, SUMMARY)
        self.gather = nn.Linear(GROUPS * SUMMARY, WHOLE)
        self.whole_memory = nn.LSTM(WHOLE, WHOLE)
        self.scatter = nn.Linear(WHOLE, GROUPS * SUMMARY)
        self.first_mix = nn.Linear(WIDTH + 4 * SUMMARY, WIDTH)
        self.group_memory = nn.LSTM(WIDTH, WIDTH)
        self.second_summary = nn.Linear(WIDTH, SUMMARY)
        self.second_mix = nn.Linear(WIDTH + 4 * SUMMARY, WIDTH)
        self.head = nn.Linear(WIDTH, 2 * GROUP)

    def forward(self, features: Tensor, state: State = (None, None)) -> tuple[Tensor, State]:
        """`(frames, batch, BANDS, FEATURES)` to the logit of each band's gain, and the state."""
        padded = nn.functional.pad(features, (0, 0, MARGIN, MARGIN)).flatten(2)
        x = self.embed(padded.unfold(2, self.embed.in_features, GROUP * FEATURES).contiguous())
        x = (x + self.place.to(x.dtype)).relu()

        summary = self.first_summary(x)
        whole = self.gather(summary.flatten(2)).relu()
        remembered, whole_state = self.whole_memory(whole, state[0])
        news = self.scatter(whole + remembered).view_as(summary)
        x = x + self.first_mix(_with_context(x, summary, news)).relu()

        remembered, group_state = self.group_memory(x.flatten(1, 2), state[1])
        x = x + remembered.view_as(x)
        x = x + self.second_mix(_with_context(x, self.second_summary(x), news)).relu()

        offset, trust = self.head(x).view(*features.shape[:3], 2).float().unbind(-1)
        logits = 2 * (features[..., PRIOR] + offset + trust * features[..., POSTERIOR])
        return logits, (whole_state, group_state)


def _with_context(x: Tensor, summary: Tensor, news: Tensor) -> Tensor:
    """Each group beside the summaries of the group below, itself and the one above."""
    padded = nn.functional.pad(summary.flatten(2), (SUMMARY, SUMMARY))
    return torch.cat([x, padded.unfold(2, 3 * SUMMARY, SUMMARY), news], dim=-1)
