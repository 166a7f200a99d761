"""What training minimises: the error of each pass's output, heard in several ways.

A cell is a bin below 8 kHz, or a band above. Spectra are `(frames, batch, 2, bins)`.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from training.batches import Batch
from training.examples import WIDE_BINS
from training.hearing import Hearing
from training.network import Answer
from unhiss.dsp.stft import window_shape
from unhiss.network.bands import FILTERED_BINS, Edges, band_of_each_bin

_COMPRESSION, _TYPICAL_POWER = 0.3, 0.0025
_TREBLE_BAND_WEIGHT = 4  # in bins
_MEL_KNEE_HZ = 700
_OTHER_FRAME_SIZES = (256, 1024)
_SYLLABLE_FRAMES, _OPENING_FRAMES = 8, 24


class LossWeights(NamedTuple):
    phase: float = 0.7  # the share of the complex error in that of compressed spectra
    excess: float = 4.0  # the further weight there of noise that is left, over speech that is lost
    resynthesised: float = 0.6  # the share of that error that is taken in other frames
    waveform: float = 0.04
    envelope: float = 0.45
    loudness: float = 0.25
    lost_voice: float = 0.5
    opening_noise: float = 0.1
    residual: float = 0.009  # of the noise's amplitude: it masks the live pass's slips
    live: float = 0.7  # of the live pass, beside the backward one
    guess: float = 0.1
    assessment: float = 0.12

    def for_live(self) -> "LossWeights":
        """Less sure of what it hears, the live pass would pay for quiet with too much voice."""
        return self._replace(
            phase=0.4, excess=0.0, resynthesised=0.0, waveform=0.05, envelope=0.6, loudness=0.5
        )


class Output(NamedTuple):
    spectra: Tensor
    treble: Tensor  # (frames, batch, bands), amplitudes


class Loss(nn.Module):
    def __init__(self, edges: Edges) -> None:
        super().__init__()
        self.weights, self.live_weights = LossWeights(), LossWeights().for_live()
        treble = edges[edges >= WIDE_BINS]
        self.hearing = Hearing(np.concatenate([np.arange(WIDE_BINS), treble]))
        window = window_shape("sqrt-hann", 2 * WIDE_BINS)
        mean = np.fft.rfft(window / window.sum())[:WIDE_BINS]
        bands = band_of_each_bin(edges, WIDE_BINS + 1)[:-1]
        constants = {
            "to_bins": np.arange(len(edges) - 1)[:, None] == bands,
            "treble_widths": np.diff(treble),
            "mean_spectrum": np.stack([mean.real, mean.imag]),
            "synthesis": window * window.sum(),
            "signs": (-1.0) ** np.arange(FILTERED_BINS),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def forward(self, answers: list[Answer], assessments: Tensor | None, batch: Batch) -> Tensor:
        """The loss of each scene."""
        live = self.output(answers[0], batch)
        loss = self._errors(live, batch.with_residual(self.weights.residual), self.live_weights)
        loss = loss + self._opening_error(live, batch)
        if assessments is None:
            return loss
        _, backward, guess = answers
        final, final_gains = self.output(backward, batch), backward.logits.detach().sigmoid()
        guess_error = binary_cross_entropy_with_logits(guess.logits, final_gains, reduction="none")
        return (
            self.weights.live * loss
            + self._errors(final, batch, self.weights)
            + self.weights.resynthesised * self._resynthesised_error(final.spectra, batch.clean)
            + self.weights.guess * guess_error.mean((0, 2))
            + self.weights.assessment * _assessment_error(assessments, batch)
        )

    def output(self, answer: Answer, batch: Batch) -> Output:
        """As `unhiss.network.outputs` makes it: the gain times the filtered spectrum."""
        gains, low = answer.logits.sigmoid(), batch.noisy[..., : FILTERED_BINS + 1]
        own, beside = low[1:-1, ..., :-1], -pad(low[1:-1], (1, 0))
        last, following = self.signs * low[:-2, ..., :-1], self.signs * low[2:, ..., :-1]
        neighbours = [own, last, beside[..., :-2], beside[..., 2:], following]
        real = imaginary = 0
        for tap, x in zip(answer.taps.float().unbind(2), neighbours, strict=False):
            real = real + tap[:, :, 0] * x[:, :, 0] - tap[:, :, 1] * x[:, :, 1]
            imaginary = imaginary + tap[:, :, 0] * x[:, :, 1] + tap[:, :, 1] * x[:, :, 0]
        correction = torch.stack([real, imaginary], dim=2)[..., 1:]  # the first bin has no phase
        filtered = batch.noisy[1:-1] + pad(correction, (1, WIDE_BINS - FILTERED_BINS))
        means = (gains[..., 0] * batch.means)[..., None, None] * self.mean_spectrum
        treble = gains[..., -len(self.treble_widths) :] * batch.treble[:, :, 0]
        return Output((gains @ self.to_bins)[:, :, None] * filtered + means, treble)

    def error_db(self, output: Output, batch: Batch) -> Tensor:
        """Of the waveform. In decibels, the small errors in clean speech still count."""
        _, clean, cosine = batch.treble.unbind(2)
        treble = output.treble * (output.treble - 2 * clean * cosine) + clean**2
        error = ((output.spectra - batch.clean) ** 2).sum((2, 3)) + treble.sum(2).clamp(min=0)
        return 10 * (error.mean(0) + 2e-4).log10()

    def _errors(self, output: Output, batch: Batch, weights: LossWeights) -> Tensor:
        _, clean_treble, cosine = batch.treble.unbind(2)
        heard = torch.cat([_power(output.spectra), output.treble**2], dim=-1)
        wanted = torch.cat([_power(batch.clean), clean_treble**2], dim=-1)
        wide = _compressed_error(output.spectra, batch.clean, weights)
        a, b = (_compressed(p[..., WIDE_BINS:] / self.treble_widths) for p in (heard, wanted))
        treble = _cell_errors(a, b, cosine, weights).sum(2).mean(0)
        treble = treble * (_TREBLE_BAND_WEIGHT / WIDE_BINS)
        return (
            (1 - weights.resynthesised) * _softened(wide)
            + (_softened(wide.detach() + treble) - _softened(wide.detach()))
            + weights.waveform * self.error_db(output, batch)
            + weights.envelope * self.hearing.envelope_error(heard, wanted)
            + weights.loudness * self.hearing.loudness_error(heard, wanted)
            + weights.lost_voice * _lost_voice(heard, wanted, _power(batch.noisy[1:-1]))
        )

    def _resynthesised_error(self, output: Tensor, clean: Tensor) -> Tensor:
        """Shorter frames hear smeared onsets, and longer ones the noise between harmonics."""
        pairs = zip(self.in_other_frames(output), self.in_other_frames(clean), strict=True)
        errors = [_softened(_compressed_error(*pair, self.weights)) for pair in pairs]
        return sum(errors) / len(errors)

    def in_other_frames(self, spectra: Tensor) -> list[Tensor]:
        frames = (
            torch.fft.irfft(torch.view_as_complex(spectra.mT.contiguous()), 2 * WIDE_BINS)
            * self.synthesis
        )
        first, second = frames.chunk(2, dim=-1)
        sound = (first[1:] + second[:-1]).transpose(0, 1).flatten(1)
        others = []
        for size in _OTHER_FRAME_SIZES:
            window = torch.hann_window(size, device=sound.device)
            window *= math.pi / math.sqrt(6 * size * WIDE_BINS)  # so that noise keeps its power
            bins = torch.view_as_real(torch.fft.rfft(sound.unfold(1, size, size // 2) * window))
            others.append(bins[:, :, :-1].permute(1, 0, 3, 2).contiguous())
        return others

    def _opening_error(self, output: Output, batch: Batch) -> Tensor:
        """A pass that has not yet heard the noise had better let it through than lose a word.

        The noise has its own, lower price, or the pass would let through even what is plain hiss.
        """
        spectra = output.spectra, batch.clean, batch.noisy[1:-1]
        heard, wanted, noisy = (_power(one[:_OPENING_FRAMES]) + 1e-10 for one in spectra)
        lost = ((wanted.sqrt() - heard.sqrt()).relu() ** 2).sum((0, 2)) / (wanted.sum((0, 2)) + 1)
        erased = _lost_voice(heard, wanted, noisy, frames=2)
        leaked = self.weights.opening_noise * _leaked_noise(heard, wanted, noisy, frames=2)
        weight = batch.is_opening * (0.4 + 2.2 * batch.is_stream)
        return weight * (_softened(lost) + erased / 2 + leaked)


def _power(spectra: Tensor) -> Tensor:
    return spectra[:, :, 0] ** 2 + spectra[:, :, 1] ** 2


def _compressed(power: Tensor) -> Tensor:
    return (((power + 1e-10) / _TYPICAL_POWER).log() * (_COMPRESSION / 2)).exp()


def _compressed_error(output: Tensor, clean: Tensor, weights: LossWeights) -> Tensor:
    """Compressed spectra keep the fine structure of quiet sounds in view. Each mel counts alike."""
    heard, wanted = _power(output) + 1e-10, _power(clean) + 1e-10
    cosine = ((output * clean).sum(2) + 1e-10) * (heard * wanted).rsqrt()
    errors = _cell_errors(_compressed(heard), _compressed(wanted), cosine, weights)
    mels = 1 / (torch.linspace(0, 8000, errors.shape[2], device=errors.device) + _MEL_KNEE_HZ)
    return errors.mean(0) @ (mels / mels.sum())


def _cell_errors(heard: Tensor, wanted: Tensor, cosine: Tensor, weights: LossWeights) -> Tensor:
    """Of amplitudes, and the cosine of the angle between them."""
    error = heard - wanted
    excess = (error + error.abs()) / 2
    return error**2 + weights.excess * excess**2 + 2 * weights.phase * heard * wanted * (1 - cosine)


def _softened(error: Tensor) -> Tensor:
    """The root keeps the noisiest scenes from drowning out the rest."""
    return (error + 1e-3).sqrt()


def _lost_voice(
    heard: Tensor, wanted: Tensor, noisy: Tensor, frames: int = _SYLLABLE_FRAMES
) -> Tensor:
    """The level that audible syllables lose, however quiet they are beside the others.

    As a logarithm, it still has a slope where a voice was erased. Each may lose 2 dB for nothing,
    and up to 6 dB where noise or echo outweighs it.
    """
    heard, wanted, noisy = (_energies(power, frames) for power in (heard, wanted, noisy))
    is_audible = (wanted > 0.15 * noisy) & (wanted > 1e-3)
    least = wanted * (1.8 * wanted / noisy).clamp(max=0.63)
    return (0.5 * (least / heard).log().relu() * is_audible).mean(0)


def _leaked_noise(heard: Tensor, wanted: Tensor, noisy: Tensor, frames: int) -> Tensor:
    """The level by which pauses fall short of losing 25 dB."""
    heard, wanted, noisy = (_energies(power, frames) for power in (heard, wanted, noisy))
    most = 0.003 * noisy
    return (0.5 * (heard / most).log().relu() * (wanted < most)).mean(0)


def _energies(power: Tensor, frames: int) -> Tensor:
    """Of each run of so many frames, without the rumble."""
    return power[..., 3:].sum(2).unflatten(0, (-1, frames)).sum(1) + 1e-6


def _assessment_error(assessments: Tensor, batch: Batch) -> Tensor:
    speech, clarity = assessments.unbind(-1)
    activity = binary_cross_entropy_with_logits(speech, batch.activity, reduction="none")
    return (activity + batch.activity * (clarity - batch.clarity_db / 10).abs()).mean(0)
