"""How many people talk, and when.

Groups of frames start a spatial mixture model, which sorts single points and so can part people
who talk at once. Its classes are merged until each is far from all the others. Clusters miscount
those who never stop for each other, so a count of one or three is checked against IVA's two.
"""

import itertools
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation import cacgmm, signatures
from unhiss.separation.clustering import agglomerate
from unhiss.separation.masks import denoised_reference, speech_mask
from unhiss.separation.microphones import at_most
from unhiss.separation.overlapped_pair import iva_pair
from unhiss.separation.signatures import Signatures

MAX_SOURCES = 8

_MAYBE_APART = 0.1  # the least distance between groups of frames
_APART = 0.72  # and between talkers
_APART_IN_BANDS = 0.42
# The more there is of one talker, the more surely their vowels differ from their consonants.
_GAP_SECONDS, _LEAST_GAPS = (15, 70), (1, 1.4)
# A smaller gap will do for IVA's two. If they overlap less, they may be one talker who leaned.
_PAIR_GAP, _PAIR_OVERLAP = 0.12, 0.25
# A third among those who talk at once must fit this much better than IVA's two.
_THIRD_OVERLAP, _THIRD_GAIN = 0.4, 0.085
# Among four or more at once, a merge that widens the least gap this much has mended a split talker.
_MUCH_WIDER = 1.5
_BANDS = 4
_COARSE_BINS = 16
_STEPS = 3
_SECOND_FRAMES = round(2 / cacgmm.FRAME_SECONDS)
_TOGETHER = f32(0.2)  # talking at once this much counts as being twice as far apart
_OTHERS_WEIGHT = f32(0.02)  # the weight of a talker in the frames of another's group


class Count(NamedTuple):
    found: int
    weights: Floats  # (1, talkers, frames of `cacgmm.FRAME_SECONDS`)


def count_talkers(samples: Floats, rate: int, wanted: int | None = None) -> Count:
    """The weights are those of each talker found, or of as many as are `wanted`."""
    samples, speech = at_most(samples, signatures.MICROPHONES), denoised_reference(samples, rate)
    short = signatures.framing_of(signatures.FRAME_SECONDS, rate)
    long = signatures.framing_of(cacgmm.FRAME_SECONDS, rate)
    mask = speech_mask(samples, speech, short)
    groups = list(agglomerate(signatures.features_of(samples, short, mask)))
    features = signatures.features_of(samples, long, speech_mask(samples, speech, long))
    # Frame t of either framing is centred t hops in.
    nearest = np.arange(features.saliency.shape[1]) * long.hop // short.hop

    def as_weights(members: Floats) -> Floats:
        return members.take(nearest, axis=1, mode="clip")[None] + _OTHERS_WEIGHT

    start = next(members for members, distance in groups if distance > _MAYBE_APART)
    least = np.interp(len(samples) / rate, _GAP_SECONDS, _LEAST_GAPS)
    by_count, found = {len(members): as_weights(members) for members, _ in groups}, 0
    found_gap = np.inf
    for weights, gap in _merged(features, as_weights(start)):
        count = weights.shape[1]
        by_count[count] = weights
        if not found and gap > least and count <= MAX_SOURCES:
            found, found_gap = count, gap
        elif 3 <= count == found - 1 and gap > _MUCH_WIDER * found_gap:
            found -= _all_overlap(by_count[found], features, _THIRD_OVERLAP)
        if found > 3 and count <= min(wanted or found, found - 1):  # three is checked against two
            break

    if found == 1 and (pair := iva_pair(samples, short, mask)).are_two_voices:
        weights, gap = next(_merged(features, as_weights(pair.leads)))
        if gap > least or (gap > _PAIR_GAP and _all_overlap(weights, features, _PAIR_OVERLAP)):
            found, by_count[2] = 2, weights
    elif found == 3 and _all_overlap(by_count[3], features, _THIRD_OVERLAP):
        starts = by_count[2], as_weights(iva_pair(samples, short, mask).leads)
        weights, misfit = min((_fitted(features, one) for one in starts), key=itemgetter(1))
        if misfit - _fitted(features, by_count[3])[1] < _THIRD_GAIN:
            found, by_count[2] = 2, weights
    return Count(found, by_count[wanted or found])


def _fitted(features: signatures.Features, weights: Floats) -> tuple[Floats, float]:
    """The weights after EM, and the mean of log q, which falls as the likelihood rises."""
    spectra, saliency = features.spectra, features.saliency
    covariances, weights = cacgmm.fit(spectra, np.sqrt(saliency), weights, 2 * _STEPS)
    variance = cacgmm.e_step(spectra, saliency, covariances, weights, len(spectra)).variance
    return weights, float(np.average(np.log(variance.sum(axis=1)), weights=saliency + f32(1e-20)))


def _all_overlap(weights: Floats, features: signatures.Features, least: float) -> bool:
    """Whether each talker speaks over some other by that much."""
    overlap = _overlap(weights, features)
    np.fill_diagonal(overlap, 0)
    return bool(overlap.max(axis=1).min() > least)


def _merged(features: signatures.Features, weights: Floats) -> Iterator[tuple[Floats, float]]:
    """The weights of ever fewer classes, and the least gap: about 1 or more between talkers."""
    spectra, saliency = features.spectra, np.sqrt(features.saliency)
    while weights.shape[1] > 1:
        covariances, weights = cacgmm.fit(spectra, saliency, weights, _STEPS)
        shares = cacgmm.e_step(spectra, features.saliency, covariances, weights, band=1).counts
        shares *= weights  # so that a talker's own frames count the most
        classes = signatures.of_points(features, shares)
        apart = _distances_with_sway(classes)
        gaps = np.minimum(apart.min(axis=1) / _APART, _gaps_in_bands(classes) / _APART_IN_BANDS)
        yield weights.copy(), float(gaps.min())
        closest = gaps.argmin()
        into = apart[closest].argmin()
        if gaps.min() > 1:  # two must share; if they never talk at once, they may be one who moved
            costs = apart * (_TOGETHER + _overlap(weights, features))
            closest, into = np.unravel_index(costs.argmin(), costs.shape)
        weights[:, into] += weights[:, closest]
        weights = np.delete(weights, closest, axis=1)
    yield weights, np.inf


def _distances_with_sway(classes: Signatures) -> Floats:
    """The distances, but less between classes that lie in one direction.

    Leaning a few centimetres changes the echo, and so the fine detail of a signature, but not its
    mean over neighbouring bins.
    """
    starts = np.arange(0, classes.saliency.shape[1], _COARSE_BINS)
    saliency = np.add.reduceat(classes.saliency, starts, axis=1)
    sums = np.add.reduceat(classes.directions * classes.saliency[:, :, None], starts, axis=1)
    sums /= saliency[:, :, None] + f32(1e-9)
    fine, coarse = _distances(classes), _distances(Signatures(sums, saliency))
    return np.minimum(fine, (2 * fine + 4 * coarse) / f32(3))


def _overlap(weights: Floats, features: signatures.Features) -> Floats:
    """`(talkers, talkers)`, from 0 to 1: how much they speak within the same seconds."""
    counts = weights[0] * features.saliency.sum(axis=0)
    seconds = np.add.reduceat(counts, np.arange(0, counts.shape[1], _SECOND_FRAMES), axis=1)
    seconds /= np.linalg.norm(seconds, axis=1, keepdims=True) + f32(1e-20)
    return seconds @ seconds.T


def _gaps_in_bands(classes: Signatures) -> Floats:
    """Small for a class that is one talker's bass and another's treble."""
    so_far = np.cumsum(np.sqrt(classes.saliency.sum(axis=(0, 2))))
    edges = np.searchsorted(so_far, np.linspace(0, so_far[-1], _BANDS + 1))
    bands = (Signatures(*(x[:, i : j + 1] for x in classes)) for i, j in itertools.pairwise(edges))
    return np.asarray(np.mean([_distances(band).min(axis=1) for band in bands], axis=0))


def _distances(classes: Signatures) -> Floats:
    apart = signatures.distances(classes)
    np.fill_diagonal(apart, np.inf)
    return apart
