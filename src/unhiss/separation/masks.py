"""Time-frequency masks: which points of a spectrogram hold speech."""

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.processors import run_whole
from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.separation.framing import Framing
from unhiss.separation.spectra import across_bins, across_frames, power_of

_NOISE_QUANTILE = 0.08
_NOISE_MARGIN = 6  # a point counts for half when its power is this many times that quantile
_MUTED = 1e-6  # of the mean power


def denoised_reference(samples: Floats, rate: int) -> Floats:
    """`(samples, 1)`: what the network takes for speech at the first microphone, echo and all."""
    denoiser = Denoiser(find_method("fast"), rate, 1, dereverb=False)
    return run_whole(denoiser.for_recording(), np.ascontiguousarray(samples[:, :1]))


def speech_mask(samples: Floats, speech: Floats, framing: Framing) -> Floats:
    """`(bins, frames)`: the share of the first microphone's power that is in its `speech`."""
    power = power_of(framing.analyse(np.c_[samples[:, :1], speech]))
    return np.minimum(power[:, 1] / (power[:, 0] + f32(1e-12)), 1)


def snr_mask(power: Floats) -> Floats:
    """For `(bins, frames)`: near 0 at the level of steady noise, and near 1 far above it."""
    level = power.sum(axis=0)
    is_sound = level >= _MUTED * level.mean()
    smoothed = np.compress(is_sound, across_frames(across_bins(power, 2)), axis=1)
    rank = int(_NOISE_QUANTILE * smoothed.shape[1])
    noise = np.partition(smoothed, rank, axis=1)[:, rank, None]
    return np.asarray(power / (power + (_NOISE_MARGIN * noise + f32(1e-9))), np.float32)
