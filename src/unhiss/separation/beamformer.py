"""Several microphones as one, with the least noise that leaves a talker whole."""

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.demixer import Filters
from unhiss.separation.framing import Framing
from unhiss.separation.masks import denoised_reference
from unhiss.separation.spectra import (
    Matrices,
    across_bins,
    adjoint,
    covariance,
    diagonal,
    power_of,
    through,
    white_noise,
    whitener,
)

_SECONDS, _HOPS = 0.256, 4
_LOADING = 1e-5
_NOISE_WEIGHT = 2  # against distortion
_LEAST_GAIN = 0.1  # a bin whose best gain is under this is nearly all noise, and is turned down
_SPEECH_MARGIN = 3
_MOST_NOISE = 2  # times what the network took out


def wiener_beamformer(mixture: Matrices, noise: Matrices) -> Matrices:
    """`(bins, 1, microphones)`: a Wiener filter towards the first microphone.

    It keeps every component that stands above the noise, and so the room's echo too. The
    strongest passes unchanged, as through an MVDR beamformer, which leaves the spectrum's shape
    for the enhancer.
    """
    loading = white_noise(mixture + noise, _LOADING)
    whitening = whitener(noise + loading)
    power, vectors = np.linalg.eigh(through(whitening, mixture + loading))
    snr = np.maximum(power - 1, 1e-6)
    gain = snr / (snr + _NOISE_WEIGHT)
    gain /= np.maximum(gain[:, -1:], _LEAST_GAIN)
    components = adjoint(vectors) @ whitening
    return (np.linalg.inv(components)[:, :1] * gain[:, None]) @ components


def beamform(samples: Floats, rate: int) -> Floats:
    """`(samples, 1)`. The network says where the noise is alone, so it need not be steady."""
    framing, speech = Framing.of(_SECONDS, rate, _HOPS), denoised_reference(samples, rate)
    power = across_bins(power_of(framing.analyse(np.c_[speech, samples[:, :1] - speech])), 1)
    speech_power, removed = power[:, :1], power[:, 1:] + f32(1e-20)
    mean_removed = removed.mean(axis=2, keepdims=True)
    noise_power = (removed + mean_removed) / 2
    is_noise = noise_power / (noise_power + _SPEECH_MARGIN * speech_power)
    spectra = framing.analyse(samples)
    noise = covariance(spectra, is_noise) / is_noise.mean(axis=2, keepdims=True)
    # In a quiet room the pauses hold the talker's own echo, which is not noise.
    noise *= np.minimum(_MOST_NOISE * mean_removed / (diagonal(noise)[:, :1] + f32(1e-20)), 1)
    return Filters(framing, wiener_beamformer(covariance(spectra), noise)).apply(samples)
