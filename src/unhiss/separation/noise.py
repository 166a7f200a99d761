"""The spatial covariance of steady noise, from the quietest frames of each bin."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.framing import Framing
from unhiss.separation.spectra import (
    Matrices,
    across_bins,
    across_frames,
    covariance,
    power_of,
    white_noise,
)

_MUTED = 10 ** (-45 / 10)  # of the mean power
_EDGE_FRAMES = 2  # beside a mute or an end, which are partly empty
_LEAST_FRAMES = 8
_SMOOTHING_BINS = 4
_QUANTILES = (0.04, 0.15)
_HEADROOM = f32(1.4)  # over the higher quantile, for a frame to count as noise
_STEADY_RATIO = 0.8  # of the quantiles, in noise alone
_DISTRUST = 4
_LOADING = 1e-5  # rounding would leave a pure tone's covariance indefinite
_SECONDS = 0.032
_TRUST_HZ = 2000


def short_frames_and_noise(samples: Floats, rate: int) -> tuple[Framing, Floats, Matrices]:
    """Frames short enough to fall between words, their spectra, and the noise in those."""
    framing = Framing.of(_SECONDS, rate)
    spectra = framing.analyse(samples)
    power = power_of(spectra).sum(axis=1, keepdims=True)
    return framing, spectra, noise_covariance(spectra, power, framing.bins_in(_TRUST_HZ))


def noise_covariance(spectra: Floats, power: Floats, trust_bins: int | None = None) -> Matrices:
    """`power` is `(bins, 1, frames)`, and says which frames are quiet.

    Talkers who never pause have quietest frames too, but the levels of those are spread out,
    where those of noise crowd together. With `trust_bins`, the estimate shrinks as they spread in
    that many bins on either side.
    """
    level = power.sum(axis=(0, 1))
    is_sound = np.pad(level > _MUTED * level.mean(), _EDGE_FRAMES)
    is_whole = sliding_window_view(is_sound, 2 * _EDGE_FRAMES + 1).all(axis=1)
    if is_whole.sum() < _LEAST_FRAMES:
        return np.zeros((len(spectra), spectra.shape[1], spectra.shape[1]), complex)
    smoothed = across_frames(across_bins(power, _SMOOTHING_BINS)) + f32(1e-20)
    ranked = np.sort(np.compress(is_whole, smoothed, axis=2))
    low, high = (ranked[..., int(share * ranked.shape[2]), None] for share in _QUANTILES)
    is_quiet = ((smoothed < _HEADROOM * high) & is_whole).astype(np.float32)
    noise = covariance(spectra, is_quiet) / is_quiet.mean(axis=2, keepdims=True)
    noise += white_noise(noise, _LOADING)
    if trust_bins is None:
        return noise
    return noise * np.minimum(across_bins(low / high, trust_bins) / _STEADY_RATIO, 1) ** _DISTRUST
