"""What training minimises."""

import functools

import numpy as np
import torch
from torch import Tensor

from unhiss.stages.features import BAND_EDGES

_BIN_HZ = 31.25
_ENVELOPE_FRAMES = 24


def loss(
    logits: Tensor,
    truth: Tensor,
    power: float = 0.4,
    phase: float = 0.3,
    waveform: float = 0.02,
    envelope: float = 0.5,
    root: float = 0.5,
) -> Tensor:
    """The error of the gains with these `logits`, `(frames, batch, bands)`, against `truth`.

    It has three terms: compressed spectra, which weigh quiet sounds as the ear does; the SNR of
    the waveform, which protects clean speech; and the correlation of band envelopes, which
    carry intelligibility.
    """
    noisy, clean, cosine = truth.unbind(2)
    log_output = torch.nn.functional.logsigmoid(logits) + (noisy + 1e-6).log()
    output = log_output.exp()
    heard, wanted = (power * log_output).exp(), (clean + 1e-6) ** power
    compressed = ((heard - wanted) ** 2 + heard * (2 * phase * wanted * (1 - cosine))).mean((0, 2))
    compressed = compressed / 0.05 ** (2 * power)

    error = (output * (output - 2 * clean * cosine) + clean**2).sum(2).mean(0)
    error_db = 10 * (error.clamp(min=0) + 1e-3).log10()
    return (
        ((compressed + 1e-3) ** root).mean()
        + waveform * error_db.mean()
        + envelope * _envelope_error(output, clean)
    )


def _envelope_error(output: Tensor, clean: Tensor) -> Tensor:
    def envelopes(amplitude: Tensor) -> Tensor:
        thirds = (amplitude**2 @ _third_octaves().to(amplitude.device) + 1e-8).sqrt()
        segments = thirds.unfold(0, _ENVELOPE_FRAMES, _ENVELOPE_FRAMES // 2)
        return segments - segments.mean(-1, keepdim=True)

    heard, wanted = envelopes(output), envelopes(clean)
    spread = (wanted**2).sum(-1)
    correlation = (heard * wanted).sum(-1) / (((heard**2).sum(-1) + 1e-6) * (spread + 1e-6)).sqrt()
    has_speech = (spread.sum(-1, keepdim=True) > 0.05) & (spread > 1e-5)
    return ((1 - correlation) * has_speech).mean()


@functools.cache
def _third_octaves() -> Tensor:
    centres = (BAND_EDGES[:-1] + BAND_EDGES[1:] - 1) / 2 * _BIN_HZ
    index = np.round(3 * np.log2(np.maximum(centres, 1) / 150))
    return torch.from_numpy(index[:, None] == np.arange(18)).float()
