"""Two models of hearing, as losses. They follow those behind STOI and PESQ."""

import numpy as np
import torch
from torch import Tensor, nn

from unhiss.network.bands import BIN_HZ, Edges

_ENVELOPE_FRAMES, _SYLLABLE_FRAMES = 32, 16
_LISTENING_POWER = 2e9  # of speech at unit RMS, where the threshold of hearing is about 1
_BARKS = 21


class Hearing(nn.Module):
    """For powers `(frames, batch, cells)` between `edges`. Errors are of each scene."""

    def __init__(self, edges: Edges) -> None:
        super().__init__()
        centres = (edges[:-1] + edges[1:] - 1) / 2 * BIN_HZ
        third = np.round(3 * np.log2(np.maximum(centres, 1) / 150))

        hertz = np.maximum(edges - 0.5, 0) * BIN_HZ
        barks = 13 * np.arctan(0.00076 * hertz) + 3.5 * np.arctan((hertz / 7500) ** 2)
        index = np.unique((barks[1:] + barks[:-1]) / 2 // 0.45, return_inverse=True)[1]
        member = index[:, None] == np.arange(index.max() + 1)
        width = np.diff(barks) @ member
        khz = np.clip(centres @ member / member.sum(0), 20, 12e3) / 1e3
        threshold_db = 3.64 * khz**-0.8 - 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) + 0.001 * khz**4
        high_pass = centres**4 / (centres**4 + 100**4)
        constants = {
            "to_thirds": third[:, None] == np.arange(18),
            "to_barks": member * high_pass[:, None] / width * _LISTENING_POWER,
            "width": width,
            "threshold": 10 ** (threshold_db / 10) / 2,
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def envelope_error(self, heard: Tensor, wanted: Tensor) -> Tensor:
        """Of the envelopes in third octaves, which carry intelligibility (Taal et al. 2011)."""

        def envelopes(power: Tensor) -> Tensor:
            segments = (power @ self.to_thirds + 1e-8).sqrt().unflatten(0, (-1, _ENVELOPE_FRAMES))
            return segments - segments.mean(1, keepdim=True)

        heard, wanted = envelopes(heard), envelopes(wanted)
        spread = (wanted**2).sum(1)
        correlation = (heard * wanted).sum(1) * (
            ((heard**2).sum(1) + 1e-6) * (spread + 1e-6)
        ).rsqrt()
        has_speech = (spread.sum(-1, keepdim=True) > 0.05) & (spread > 1e-5)
        return ((1 - correlation) * has_speech).mean((0, 2))

    def loudness_error(self, heard: Tensor, wanted: Tensor) -> Tensor:
        """Of Zwicker's loudness along the Bark scale, after ITU-T P.862's model of listeners: what
        is added annoys more than what is missing, and a bad moment outweighs a good stretch."""
        heard, wanted = heard @ self.to_barks, wanted @ self.to_barks
        loud, right, silent = (
            0.1866 * (power + self.threshold) ** 0.23 for power in (heard, wanted, self.threshold)
        )
        masked = 0.25 * (torch.minimum(loud, right) - silent).relu()
        error = ((loud - right).abs() - masked).relu() * self.width
        excess = ((heard + 50) / (wanted + 50)) ** 1.2
        added = error * excess.clamp(max=12) * (excess / 2 - 1).clamp(0, 1)
        emphasis = ((wanted.sum(-1) + 1e5) / 1e7) ** -0.04

        def pooled(frames: Tensor) -> Tensor:
            bounded = 45 * torch.tanh(frames * emphasis / 45)
            syllables = (bounded**6).unflatten(0, (-1, _SYLLABLE_FRAMES)).mean(1)
            return ((syllables + 1e-6) ** (1 / 3)).mean(0).sqrt()

        spread = ((error**2).sum(-1) * _BARKS + 0.04).sqrt()
        return 0.1 * pooled(spread) + 0.0309 * pooled(added.sum(-1))
