"""What a head's outputs mean: a gain for each band, and a complex filter for each low bin.

For each group, a head gives an offset and a trust for each band, and then for each tap the real
parts of its bins and the imaginary ones.
"""

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fastmath import clip, exp
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra
from unhiss.network.bands import GROUP
from unhiss.network.features import POSTERIOR
from unhiss.network.weights import Weights

_LEAST_SNR = f32(1e-8)


@kernel
def correct_logits(head: Floats, levels: Floats, logits: Floats) -> None:
    """Move the gains' `(frames, bands)` logits by the offset and the trusted posterior SNR."""
    for t in range(len(head)):
        for group in range(head.shape[1]):
            for i in range(GROUP):
                band, offset, trust = (
                    group * GROUP + i,
                    head[t, group, 2 * i],
                    head[t, group, 2 * i + 1],
                )
                logits[t, band] += 2.0 * (offset + trust * levels[t, band, POSTERIOR])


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


def filter_corrections(head: Floats, low: Spectra) -> Spectra:
    """What the filter adds to each frame. `low` has a frame more at each end, and a bin more."""
    corrections = np.zeros((len(head), low.shape[1], low.shape[2] - 1), np.complex64)
    _filter(head, low, corrections)
    return corrections


@kernel
def _filter(head: Floats, low: Spectra, corrections: Spectra) -> None:
    sees_next = head.shape[2] > 2 * GROUP * 5
    for t in range(len(head)):
        for channel in range(low.shape[1]):
            last, now, following = low[t, channel], low[t + 1, channel], low[t + 2, channel]
            for k in range(1, corrections.shape[2]):  # the first bin has no phase
                taps = head[t, k // GROUP, 2 * GROUP + k % GROUP :]
                # With these signs, a steady tone is in phase with its neighbours.
                over_time = _tap(taps, 1) * last[k]
                if sees_next:
                    over_time += _tap(taps, 4) * following[k]
                beside = _tap(taps, 2) * now[k - 1] + _tap(taps, 3) * now[k + 1]
                corrections[t, channel, k] = (
                    _tap(taps, 0) * now[k] - beside + (-over_time if k & 1 else over_time)
                )


@inline
def _tap(taps: Floats, number: int) -> complex:
    return complex(taps[2 * GROUP * number], taps[2 * GROUP * number + GROUP])


@kernel
def add_filter_gain(low: Spectra, corrections: Spectra, gains: Floats) -> None:
    """Turn `gains` into the real ones that come nearest to what they and the filter do together."""
    for t in range(len(corrections)):
        for k in range(corrections.shape[2]):
            added, power = 0.0, 1e-30
            for channel in range(low.shape[1]):
                x, correction = low[t + 1, channel, k], corrections[t, channel, k]
                added += correction.real * x.real + correction.imag * x.imag
                power += x.real * x.real + x.imag * x.imag
            gains[t, k] = clip(gains[t, k] + added / power, 0.0, 1.0)


def assessments(weights: Weights, whole: Floats) -> Floats:
    """From the backward pass's channels of the whole spectrum."""
    return whole @ weights.arrays["assessment.weight"].T + weights.arrays["assessment.bias"]
