"""Whether what seems to be one talker is two, who never stop for each other."""

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.framing import Framing
from unhiss.separation.noisy_iva import NoisyIva
from unhiss.separation.post_filter import PostFilter
from unhiss.separation.spectra import across_frames, power_of

_BAND_BINS = 16
_LEAST_TRADING, _MOST_LIKENESS = 0.28, 0.45


def two_at_once(samples: Floats, framing: Framing, mask: Floats) -> Floats | None:
    """`(2, frames)`: who leads in each, if there are two. `mask` is the share of speech.

    IVA gives two outputs whatever it hears. From one talker they rise and fall together in each
    band; from two they trade places.
    """
    demixer = NoisyIva().fit(samples, framing.rate, 2)
    outputs = PostFilter().apply(demixer.separated(len(samples)), framing.rate)
    power = power_of(framing.analyse(outputs)) * mask[:, None]
    starts = np.arange(_BAND_BINS // 2, len(power), _BAND_BINS)
    bands = across_frames(np.add.reduceat(power, starts)[:-2]) + f32(1e-12)  # (bands, 2, frames)
    if not len(bands):
        return None
    loudness, share = np.sqrt(bands.sum(axis=1)), bands[:, 0] / bands.sum(axis=1)
    usual = np.average(share, axis=1, weights=loudness, keepdims=True)
    trading = 4 * np.average((share - usual) ** 2, weights=loudness)  # 1 if by equal turns
    amplitude = np.sqrt(bands.astype(float))
    swings = amplitude - amplitude.mean(axis=2, keepdims=True)
    swings /= np.linalg.norm(swings, axis=2, keepdims=True) + 1e-20
    correlation = swings.prod(axis=1).sum(axis=1)
    likeness = np.average(correlation, weights=amplitude.mean(axis=2).min(axis=1))
    if trading < _LEAST_TRADING or likeness > _MOST_LIKENESS:
        return None
    first_leads = np.sum((share - usual) * loudness, axis=0) > 0
    return np.stack([first_leads, ~first_leads]).astype(np.float32)
