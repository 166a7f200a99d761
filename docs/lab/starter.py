"""Blind SNR estimation with vector quantisation: fill in each function.

The manual is README.md. Test a step with `python check.py starter.py STEP`.
"""

import numpy as np

RATE = 8000
FRAME, HOP = 240, 80  # 30 ms and 10 ms
ORDER = 12
EMPHASIS = 0.95


# Step 1
def add_noise(speech, snr_db, rng):
    """`speech` plus white Gaussian noise from `rng`, at exactly `snr_db` over the whole signal."""
    raise NotImplementedError


# Step 2
def frames(signal):
    """(count, FRAME): every whole frame of the pre-emphasised signal, times a Hamming window."""
    raise NotImplementedError


# Step 3
def lp_coefficients(frame, order=ORDER):
    """a_1 ... a_order of the predictor x[n] ~ sum of a_k x[n - k]. All zeros for a silent frame."""
    raise NotImplementedError


# Step 4
def lp_cepstrum(a):
    """c_1 ... c_p of the all-pole model with coefficients a_1 ... a_p."""
    raise NotImplementedError


def features(signal):
    """(count, ORDER): the LP cepstrum of each frame."""
    return np.array([lp_cepstrum(lp_coefficients(frame)) for frame in frames(signal)])


# Step 5
def distortion(vectors, codebook):
    """The mean over `vectors` of the squared distance to the nearest codeword."""
    raise NotImplementedError


def lbg(vectors, size):
    """(size, dimensions): a codebook for `vectors`. `size` is a power of two."""
    raise NotImplementedError


# Step 6
def soft_decision(distortions, snrs):
    """The mean of the three best codebooks' SNRs, each weighted by its lead over the fourth."""
    raise NotImplementedError


# Step 7
def train(clips, snrs, size, rng):
    """A list with a codebook for each of `snrs`, from a list of clean signals."""
    raise NotImplementedError


def evaluate(clips, test_snrs, codebooks, snrs, rng):
    """The AAE of the soft decision at each of `test_snrs`, as an array, and the OAAE."""
    raise NotImplementedError
