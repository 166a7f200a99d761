"""What training minimises: the error of a gain for each band, heard in five ways."""

import functools

import numpy as np
import torch
from torch import Tensor

from unhiss.stages.features import BAND_EDGES

_BIN_HZ = 31.25
_CENTRES_HZ = (BAND_EDGES[:-1] + BAND_EDGES[1:] - 1) / 2 * _BIN_HZ
_COMPRESSION, _PHASE_SHARE, _TYPICAL_AMPLITUDE = 0.4, 0.3, 0.05
_ENVELOPE_FRAMES = 24
_SYLLABLE_FRAMES = 16
_OPENING_FRAMES = 32
_LISTENING_POWER = 2e9  # of speech at unit RMS, where the threshold of hearing is about 1
_BARKS = 21


def loss(logits: Tensor, truth: Tensor, is_live: Tensor | None) -> Tensor:
    """For gains with these `logits`, `(frames, batch, bands)`, against an `Example`'s truth.

    `is_live` is given if these frames open their scenes. A live one has not yet heard its noise,
    and had better let that through than lose the first word.
    """
    noisy, clean, cosine = truth.unbind(2)
    output = judged = logits.sigmoid() * noisy
    lost = torch.zeros(())
    if is_live is not None:
        opening = slice(_OPENING_FRAMES)
        lost = _lost_share(output[opening], clean[opening]) * torch.where(is_live, 1.5, 0.15)
        forgiven = torch.where(is_live[:, None], output.minimum(clean)[opening], output[opening])
        judged = torch.cat([forgiven, output[_OPENING_FRAMES:]])
    return (
        _compressed_error(output, clean, cosine)
        + 0.05 * _waveform_error_db(output, clean, cosine)
        + 0.6 * _envelope_error(output, clean)
        + 0.25 * _loudness_error(judged, clean)
        + lost.mean()
    )


def _compressed_error(output: Tensor, clean: Tensor, cosine: Tensor) -> Tensor:
    """Of compressed spectra, which keep the fine structure of quiet sounds in view."""
    heard, wanted = (((a + 1e-6) / _TYPICAL_AMPLITUDE) ** _COMPRESSION for a in (output, clean))
    error = (heard - wanted) ** 2 + heard * (2 * _PHASE_SHARE * wanted * (1 - cosine))
    return (error.mean((0, 2)) + 1e-3).sqrt().mean()


def _waveform_error_db(output: Tensor, clean: Tensor, cosine: Tensor) -> Tensor:
    """In decibels, so that the small errors in clean speech still count."""
    error = (output * (output - 2 * clean * cosine) + clean**2).sum(2).mean(0)
    return 10 * (error.clamp(min=0) + 1e-3).log10().mean()


def _envelope_error(output: Tensor, clean: Tensor) -> Tensor:
    """Of the envelopes in third-octave bands, which carry intelligibility (Taal et al. 2011)."""

    def envelopes(amplitude: Tensor) -> Tensor:
        thirds = (amplitude**2 @ _third_octaves(amplitude.device) + 1e-8).sqrt()
        segments = thirds.unfold(0, _ENVELOPE_FRAMES, _ENVELOPE_FRAMES // 2)
        return segments - segments.mean(-1, keepdim=True)

    heard, wanted = envelopes(output), envelopes(clean)
    spread = (wanted**2).sum(-1)
    correlation = (heard * wanted).sum(-1) / (((heard**2).sum(-1) + 1e-6) * (spread + 1e-6)).sqrt()
    has_speech = (spread.sum(-1, keepdim=True) > 0.05) & (spread > 1e-5)
    return ((1 - correlation) * has_speech).mean()


def _loudness_error(output: Tensor, clean: Tensor) -> Tensor:
    """Of Zwicker's loudness along the Bark scale, after ITU-T P.862's model of listeners: what is
    added annoys more than what is missing, and a bad moment outweighs a good stretch."""
    to_barks, width, threshold = _bark_bands(output.device)
    heard, wanted = output**2 @ to_barks, clean**2 @ to_barks
    loud, right, silent = (
        0.1866 * (power + threshold) ** 0.23 for power in (heard, wanted, threshold)
    )
    masked = 0.25 * (torch.minimum(loud, right) - silent).relu()
    error = ((loud - right).abs() - masked).relu() * width
    excess = ((heard + 50) / (wanted + 50)) ** 1.2
    added = error * excess.clamp(max=12) * (excess / 2 - 1).clamp(0, 1)
    emphasis = ((wanted.sum(-1) + 1e5) / 1e7) ** -0.04

    def pooled(frames: Tensor) -> Tensor:
        bounded = 45 * torch.tanh(frames * emphasis / 45)
        syllables = (bounded**6).unfold(0, _SYLLABLE_FRAMES, _SYLLABLE_FRAMES // 2).mean(-1)
        return ((syllables + 1e-6) ** (1 / 3)).mean(0).sqrt().mean()

    return 0.1 * pooled(((error**2).sum(-1) * _BARKS + 0.04).sqrt()) + 0.0309 * pooled(
        added.sum(-1)
    )


def _lost_share(output: Tensor, clean: Tensor) -> Tensor:
    lost = ((clean - output).relu() ** 2).sum((0, 2))
    return (lost / ((clean**2).sum((0, 2)) + 1) + 1e-3).sqrt()


@functools.cache
def _third_octaves(device: torch.device) -> Tensor:
    index = np.round(3 * np.log2(np.maximum(_CENTRES_HZ, 1) / 150))
    return torch.from_numpy(index[:, None] == np.arange(18)).to(device, torch.float32)


@functools.cache
def _bark_bands(device: torch.device) -> list[Tensor]:
    """From band powers to power per Bark; the widths in Bark; and the threshold of hearing."""
    hertz = np.maximum(BAND_EDGES - 0.5, 0) * _BIN_HZ
    edges = 13 * np.arctan(0.00076 * hertz) + 3.5 * np.arctan((hertz / 7500) ** 2)
    index = np.unique((edges[1:] + edges[:-1]) / 2 // 0.45, return_inverse=True)[1]
    member = index[:, None] == np.arange(index.max() + 1)
    width, khz = (
        np.diff(edges) @ member,
        np.clip(_CENTRES_HZ @ member / member.sum(0), 20, 12e3) / 1e3,
    )
    threshold_db = 3.64 * khz**-0.8 - 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) + 0.001 * khz**4
    high_pass = _CENTRES_HZ**4 / (_CENTRES_HZ**4 + 100**4)
    arrays = (
        member * high_pass[:, None] / width * _LISTENING_POWER,
        width,
        10 ** (threshold_db / 10) / 2,
    )
    return [torch.from_numpy(array).to(device, torch.float32) for array in arrays]
