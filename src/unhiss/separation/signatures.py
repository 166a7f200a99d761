"""Where a stretch of sound comes from, with no geometry, and how far apart two stretches are.

The direction of the microphones' vector x in every bin is the signature of a place. It is clearest
at the onset of a sound, before the echo has built up.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation import hermitian
from unhiss.separation.framing import Framing
from unhiss.separation.masks import snr_mask
from unhiss.separation.spectra import covariance, power_of, transform, white_noise, whitener

RATE = 8000
"""Talkers are looked for at this sample rate, at most."""
MICROPHONES = 4
"""More make a signature longer, but hardly clearer."""
FRAME_SECONDS = 0.064
"""Frames this short mostly belong to one talker."""

_BAND = (1 / 32, 15 / 16)  # of the bins: rumble and the resampler's edge are left out
_ONSET = 2  # a point must be this many times the power before it to count for a quarter
_LOADING = 0.1
_DOUBT = 0.5  # standard errors, taken off a distance


class Features(NamedTuple):
    spectra: Floats
    directions: Floats  # (bins, microphones², frames): xxᴴ/|x|², packed
    saliency: Floats  # (bins, frames)


class Signatures(NamedTuple):
    """Of groups of frames. Each is measured twice, on its earlier and its later half."""

    directions: Floats  # (halves, bins, microphones², groups)
    saliency: Floats  # (halves, bins, groups)


def framing_of(seconds: float, rate: int) -> Framing:
    return Framing(rate, Framing.of(seconds, rate).hop, window="hann")


def features_of(samples: Floats, framing: Framing, mask: Floats | None = None) -> Features:
    """With a `mask` of the speech, they are whitened, which parts places that are close.

    Whitened features can be compared only with each other.
    """
    band = slice(*(round(share * framing.bins) for share in _BAND))
    heard = spectra = framing.analyse(samples)[band]
    power = power_of(spectra).sum(axis=1) + f32(1e-12)
    saliency = (snr_mask(power) * _onsets(power)) ** 2
    if mask is not None:
        saliency *= mask[band] ** 2
        usual = covariance(spectra, (saliency / power)[:, None])
        spectra = transform(spectra, whitener(usual + white_noise(usual, _LOADING)))
        power = power_of(spectra).sum(axis=1) + f32(1e-12)
    directions = hermitian.outer_products(spectra)
    # The scale gives scattered directions a variance of 1, on any number of microphones.
    directions /= (power * f32(np.sqrt(1 - 1 / samples.shape[1])))[:, None]
    return Features(heard, directions, saliency)


def of_frames(features: Features, members: Floats) -> Signatures:
    """`members` is `(groups, frames)`, of 0 and 1."""
    is_early = _is_early(members * features.saliency.sum(axis=0))
    halves = np.stack([members * is_early, members * ~is_early]).mT  # (halves, frames, groups)
    saliency = features.saliency @ halves
    weighted = (features.directions * features.saliency[:, None]).reshape(-1, members.shape[1])
    sums = (weighted @ halves).reshape(2, *features.directions.shape[:2], -1)
    return Signatures(np.asarray(sums / (saliency[:, :, None] + f32(1e-9)), np.float32), saliency)


def of_points(features: Features, shares: Floats) -> Signatures:
    """`shares` is `(bins, groups, frames)`: how far each point is trusted to be each group's."""
    is_early = _is_early(shares.sum(axis=0))
    halves = np.stack([shares * is_early, shares * ~is_early])
    sums, saliency = features.directions @ halves.mT, halves.sum(axis=3)
    return Signatures(np.asarray(sums / (saliency[:, :, None] + f32(1e-9)), np.float32), saliency)


def distances(signatures: Signatures) -> Floats:
    """`(groups, groups)`: squared, in the bins that both groups fill, and 0 for one place.

    The difference in one half is multiplied by that in the other, so that chance adds nothing.
    """
    early, late = signatures.directions
    products = early.mT @ late  # (bins, groups, groups)
    own = np.einsum("kgg->kg", products)
    squared = own[:, :, None] + own[:, None] - products - products.mT
    variance = (1 / (signatures.saliency + f32(1e-6))).sum(axis=0)
    weights = 1 / (variance[:, :, None] + variance[:, None] + 1)
    total = weights.sum(axis=0)
    return np.maximum((weights * squared).sum(axis=0) / total - _DOUBT / np.sqrt(total), 0)


def _is_early(saliency: Floats) -> NDArray[np.bool_]:
    """The frames that hold the first half of each row."""
    so_far = np.cumsum(saliency, axis=1)
    return so_far < so_far[:, -1:] / 2


def _onsets(power: Floats) -> Floats:
    """Near 1 where the power rises, in a bin and its neighbours, and near 0 where it dies away."""
    padded = np.pad(power, ((1, 1), (2, 0)), mode="edge")
    nearby = np.maximum(np.maximum(padded[:-2], padded[2:]), padded[1:-1])
    return power / (power + _ONSET * np.maximum(nearby[:, 1:-1], nearby[:, :-2] / 2))
