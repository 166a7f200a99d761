"""IVA's view of a recording as two talkers.

Those who never stop for each other leave few frames to cluster, but IVA needs none.
"""

from typing import NamedTuple

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.framing import Framing
from unhiss.separation.noisy_iva import NoisyIva
from unhiss.separation.post_filter import PostFilter
from unhiss.separation.spectra import across_frames, power_of

_LOWEST_BIN, _BAND_BINS = 8, 16
_MOST_CORRELATION = 0.45
_LEAST_SPEECH = 0.55  # of the power of each output


class Pair(NamedTuple):
    leads: Floats  # (2, frames), of 0 and 1: which output leads in each frame
    are_two_voices: bool


def iva_pair(samples: Floats, framing: Framing, mask: Floats) -> Pair:
    """`mask` is the share of speech at each point.

    IVA gives two outputs whatever it hears. From one talker they rise and fall together in each
    band, and from a talker and a noise, one of them holds little speech.
    """
    demixer = NoisyIva().fit(samples, framing.rate, 2)
    outputs = PostFilter().apply(demixer.separated(len(samples)), framing.rate)
    power = power_of(framing.analyse(outputs))[_LOWEST_BIN:]
    speech, starts = power * mask[_LOWEST_BIN:, None], np.arange(0, len(power), _BAND_BINS)
    bands = across_frames(np.add.reduceat(speech, starts)[:-2]) + f32(1e-12)  # (bands, 2, frames)
    if not len(bands):
        return Pair(np.ones((2, power.shape[2]), np.float32), are_two_voices=False)
    loudness, share = np.sqrt(bands.sum(axis=1)), bands[:, 0] / bands.sum(axis=1)
    usual = np.average(share, axis=1, weights=loudness, keepdims=True)
    first_leads = np.sum((share - usual) * loudness, axis=0) > 0
    are_speech = np.all(speech.sum(axis=(0, 2)) > _LEAST_SPEECH * power.sum(axis=(0, 2)))
    are_two = are_speech and _envelope_correlation(bands) < _MOST_CORRELATION
    return Pair(np.stack([first_leads, ~first_leads]).astype(np.float32), bool(are_two))


def _envelope_correlation(bands: Floats) -> float:
    """Of the amplitudes in `(bands, 2, frames)` of power, in the bands that both outputs fill."""
    amplitude = np.sqrt(bands.astype(float))
    swings = amplitude - amplitude.mean(axis=2, keepdims=True)
    swings /= np.linalg.norm(swings, axis=2, keepdims=True) + 1e-20
    correlation = swings.prod(axis=1).sum(axis=1)
    return float(np.average(correlation, weights=amplitude.mean(axis=2).min(axis=1)))
