"""Energy ratios over the whole signal: SNR and SI-SDR."""

import math

import numpy as np

from unhiss.measures.signals import Signal, blocks, dot, energy

LIMIT_DB = 120.0  # keeps a perfect or an empty result finite; rounding takes over soon after


def ratio_db(wanted: float, unwanted: float) -> float:
    """A ratio of energies in decibels, within ±`LIMIT_DB`."""
    if wanted <= 0:
        return -LIMIT_DB
    if unwanted <= 0:
        return LIMIT_DB
    return min(max(10 * (math.log10(wanted) - math.log10(unwanted)), -LIMIT_DB), LIMIT_DB)


def snr(clean: Signal, processed: Signal) -> float:
    """The energy of `clean` over that of the error, all channels together."""
    error = sum(energy(y - x) for x, y in zip(blocks(clean), blocks(processed), strict=True))
    return ratio_db(energy(clean), error)


def si_sdr(clean: Signal, processed: Signal) -> float:
    """Scale-invariant SDR of one channel, means removed (Le Roux et al. 2019)."""
    clean_mean, processed_mean = clean.mean(dtype=np.float64), processed.mean(dtype=np.float64)
    sums = np.zeros(3)
    for x, y in zip(blocks(clean), blocks(processed), strict=True):
        x, y = x - clean_mean, y - processed_mean
        sums += dot(x, x), dot(x, y), dot(y, y)
    clean_energy, product, processed_energy = sums
    target = product**2 / clean_energy
    return ratio_db(target, processed_energy - target)
