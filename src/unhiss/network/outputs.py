"""What a head's outputs mean: a gain for each band, and a complex filter for each low bin.

For each group, a head gives an offset and a trust for each band, and then for each tap the real
parts of its bins and the imaginary ones.
"""

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fastmath import clip, exp
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.layers import STEP, Shorts
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra
from unhiss.network.bands import GROUP
from unhiss.network.design import LIVE_TAPS
from unhiss.network.features import POSTERIOR
from unhiss.network.weights import Weights

_LEAST_SNR = f32(1e-8)


@kernel
def correct_logits(head: Shorts, levels: Floats, logits: Floats) -> None:
    """Move the gains' `(frames, bands)` logits by the offset and the trusted posterior SNR."""
    groups = levels.shape[1] // GROUP
    for t in range(len(logits)):
        for group in range(groups):
            outputs = head[t * groups + group]
            for i in range(GROUP):
                band, offset, trust = (
                    group * GROUP + i,
                    f32(outputs[2 * i]),
                    f32(outputs[2 * i + 1]),
                )
                logits[t, band] += 2.0 * STEP * (offset + trust * levels[t, band, POSTERIOR])


@kernel
def set_snrs(logits: Floats, band_of_bin: NDArray[np.uint8], snrs: Floats) -> None:
    """The last two of `(frames, arrays, bins)` become ξ, and γ = 1 + ξ. `logits` is spoilt."""
    for t in range(len(logits)):
        bands, prior, posterior = logits[t], snrs[t, -2], snrs[t, -1]
        for band in range(len(bands)):
            bands[band] = _prior_snr_for(exp(clip(bands[band], -16.0, 16.0)))
        for k in range(len(prior)):
            prior[k] = bands[band_of_bin[k]]
        for k in range(len(prior)):
            posterior[k] = 1.0 + prior[k]


@inline
def _prior_snr_for(odds: float) -> float:
    """The ξ at which the log-MMSE gain, with γ = 1 + ξ, is `odds` / (1 + `odds`) within 0.1 dB."""
    share = odds * (1.78 + 0.75 * odds * odds)
    return max(odds * share / (1.0 + share), _LEAST_SNR)


@kernel
def add_filtered(head: Shorts, low: Spectra, gains: Floats, least: float, out: Spectra) -> None:
    """Add the taps' sum, times the gain. `low` has a frame more at each end, and a bin more.

    `gains` is `(frames, arrays, bins)`, with the gains first. What a cap on the attenuation lets
    through is the `least` gain. It is not filtered, lest the filter cancel it.
    """
    groups, sees_next = len(head) // max(len(out), 1), head.shape[1] > 2 * GROUP * (1 + LIVE_TAPS)
    for t in range(len(out)):
        for channel in range(low.shape[1]):
            last, now, following = low[t, channel], low[t + 1, channel], low[t + 2, channel]
            for k in range(1, low.shape[2] - 1):  # the first bin has no phase
                taps = head[t * groups + k // GROUP, 2 * GROUP + k % GROUP :]
                # With these signs, a steady tone is in phase with its neighbours.
                over_time = _tap(taps, 1) * last[k]
                if sees_next:
                    over_time += _tap(taps, 4) * following[k]
                beside = _tap(taps, 2) * now[k - 1] + _tap(taps, 3) * now[k + 1]
                total = _tap(taps, 0) * now[k] - beside + (-over_time if k & 1 else over_time)
                out[t, channel, k] += STEP * (gains[t, 0, k] - least) * total


@inline
def _tap(taps: Shorts, number: int) -> complex:
    return complex(f32(taps[2 * GROUP * number]), f32(taps[2 * GROUP * number + GROUP]))


def nearest_gains(before: Spectra, after: Spectra) -> Floats:
    """The real gains, from 0 to 1, that come nearest to turning the one into the other."""
    power = (before.real**2 + before.imag**2).sum(axis=1) + f32(1e-30)
    return ((after * before.conj()).real.sum(axis=1) / power).clip(0, 1)


def assessments(weights: Weights, whole: Shorts) -> Floats:
    """From the backward pass's channels of the whole spectrum."""
    return STEP * whole @ weights.arrays["assessment.weight"].T + weights.arrays["assessment.bias"]
