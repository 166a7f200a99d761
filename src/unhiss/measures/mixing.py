"""Add noise to speech at a chosen SNR."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from unhiss.errors import AudioError, SettingError
from unhiss.measures.ratios import LIMIT_DB
from unhiss.measures.signals import Signal, as_signal, energy, is_silent, match_channels


def mix(speech: ArrayLike, noise: ArrayLike, snr_db: float) -> Signal:
    """`speech` plus `noise`, scaled so that their whole-signal energies are `snr_db` apart.

    The result has the speech's shape and level. It is float64 for float64 speech and otherwise
    float32, with full scale at ±1. It is never clipped, as that would change the SNR.

    Args:
        speech: `(samples,)` or `(samples, channels)`, float or integer PCM.
        noise: At the same rate. It is looped or cut to length, and mono goes into every channel.
        snr_db: In decibels.
    """
    check_snr(snr_db)
    clean, layout = as_signal(speech, "the speech")
    added, _ = as_signal(noise, "the noise")
    added = match_channels(added[: len(clean)], "the noise", clean, "the speech")
    check_heard(clean, "speech")
    check_heard(added, "noise")
    noisy = np.pad(added.astype(clean.dtype), ((0, len(clean) - len(added)), (0, 0)), mode="wrap")
    noisy *= noise_gain(energy(clean), energy(noisy), snr_db)
    noisy += clean
    if layout.flat:
        return noisy[:, 0]
    return np.ascontiguousarray(noisy.T if layout.channels_first else noisy)


def noise_gain(speech_energy: float, noise_energy: float, snr_db: float) -> float:
    return math.sqrt(speech_energy / noise_energy) * 10 ** (-float(snr_db) / 20)


def check_snr(snr_db: float) -> None:
    if not isinstance(snr_db, numbers.Real) or not abs(snr_db) <= LIMIT_DB:
        raise SettingError(f"the SNR must be from -{LIMIT_DB:g} to {LIMIT_DB:g} dB, not {snr_db!r}")


def check_heard(signal: Signal, name: str) -> None:
    if all(map(is_silent, signal.T)):
        raise AudioError(f"the {name} is empty or silent, so no level of noise gives an SNR")
