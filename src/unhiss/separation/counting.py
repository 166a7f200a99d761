"""How many people talk, and when.

Groups of frames start a spatial mixture model, which sorts single points and so can part people
who talk at once. Its classes are merged until each is far from all the others.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation import mixture, signatures
from unhiss.separation.grouping import groupings
from unhiss.separation.hidden_pair import two_at_once
from unhiss.separation.microphones import at_most
from unhiss.separation.signatures import Signatures
from unhiss.separation.speech import speech_at_first, speech_mask

MAX_SOURCES = 8

_MAYBE_APART = 0.1  # the least distance between groups of frames
_APART = 0.72  # and between talkers
_APART_IN_BANDS = 0.42
# The more there is of one talker, the more surely their vowels differ from their consonants.
_SECONDS, _LEAST_GAPS = (15, 70), (1, 1.4)
_LEAST_PAIR_GAP = 0.12  # that will do, where IVA finds two as well
_BANDS = 4
_COARSE_BINS = 16
_STEPS = 3
_SECOND_FRAMES = round(2 / mixture.SECONDS)
_AT_ONCE = 0.25  # of `_together`; under it, IVA may have found one talker who leaned
_TOGETHER = f32(0.2)  # talking at once this much counts as being twice as far apart
_DOUBT = f32(0.02)  # the weight of a talker in the frames of another's group


class Count(NamedTuple):
    found: int
    weights: Floats  # (1, talkers, frames of `mixture.SECONDS`)


def count_talkers(samples: Floats, rate: int, wanted: int | None = None) -> Count:
    """The weights are those of each talker found, or of as many as are `wanted`."""
    samples, speech = at_most(samples, signatures.MICROPHONES), speech_at_first(samples, rate)
    short, long = (signatures.framing_of(s, rate) for s in (signatures.SECONDS, mixture.SECONDS))
    mask = speech_mask(samples, speech, short)
    groups = list(groupings(signatures.points_of(samples, short, mask)))
    points = signatures.points_of(samples, long, speech_mask(samples, speech, long))
    # Frame t of either framing is centred t hops in.
    nearest = np.arange(points.trust.shape[1]) * long.hop // short.hop

    def as_weights(members: Floats) -> Floats:
        return members.take(nearest, axis=1, mode="clip")[None] + _DOUBT

    start = next(members for members, distance in groups if distance > _MAYBE_APART)
    least = np.interp(len(samples) / rate, _SECONDS, _LEAST_GAPS)
    options, found = {len(members): as_weights(members) for members, _ in groups}, 0
    for weights, gap in _merged(points, as_weights(start)):
        count = weights.shape[1]
        options[count] = weights
        if not found and gap > least and count <= MAX_SOURCES:
            found = count
        if found and count <= (wanted or found):
            break
    if found == 1 and (pair := two_at_once(samples, short, mask)) is not None:
        weights, gap = next(_merged(points, as_weights(pair)))
        if gap > _LEAST_PAIR_GAP and _together(weights, points)[0, 1] > _AT_ONCE:
            found, options[2] = 2, weights
    return Count(found, options[wanted or found])


def _merged(points: signatures.Points, weights: Floats) -> Iterator[tuple[Floats, float]]:
    """The weights of ever fewer classes, and the least gap: about 1 or more between talkers."""
    spectra, trust = points.spectra, np.sqrt(points.trust)
    while weights.shape[1] > 1:
        covariances, weights = mixture.fit(spectra, trust, weights, _STEPS)
        shares = mixture.expect(spectra, points.trust, covariances, weights, band=1).counts
        shares *= weights  # so that a talker's own frames count the most
        classes = signatures.of_points(points, shares)
        apart = _allowing_for_sway(classes)
        gaps = np.minimum(apart.min(axis=1) / _APART, _gaps_in_bands(classes) / _APART_IN_BANDS)
        yield weights.copy(), float(gaps.min())
        closest = gaps.argmin()
        into = apart[closest].argmin()
        if gaps.min() > 1:  # two must share; if they never talk at once, they may be one who moved
            costs = apart * (_TOGETHER + _together(weights, points))
            closest, into = np.unravel_index(costs.argmin(), costs.shape)
        weights[:, into] += weights[:, closest]
        weights = np.delete(weights, closest, axis=1)
    yield weights, np.inf


def _allowing_for_sway(classes: Signatures) -> Floats:
    """The distances, but less between classes that lie in one direction.

    Leaning a few centimetres changes the echo, and so the fine detail of a signature, but not its
    mean over neighbouring bins.
    """
    starts = np.arange(0, classes.trust.shape[1], _COARSE_BINS)
    trust = np.add.reduceat(classes.trust, starts, axis=1)
    sums = np.add.reduceat(classes.directions * classes.trust[:, :, None], starts, axis=1)
    sums /= trust[:, :, None] + f32(1e-9)
    fine, coarse = _from_others(classes), _from_others(Signatures(sums, trust))
    return np.minimum(fine, (2 * fine + 4 * coarse) / f32(3))


def _together(weights: Floats, points: signatures.Points) -> Floats:
    """`(talkers, talkers)`, from 0 to 1: how much they speak within the same seconds."""
    counts = weights[0] * points.trust.sum(axis=0)
    seconds = np.add.reduceat(counts, np.arange(0, counts.shape[1], _SECOND_FRAMES), axis=1)
    seconds /= np.linalg.norm(seconds, axis=1, keepdims=True) + f32(1e-20)
    return seconds @ seconds.T


def _gaps_in_bands(classes: Signatures) -> Floats:
    """Small for a class that is one talker's bass and another's treble."""
    so_far = np.cumsum(np.sqrt(classes.trust.sum(axis=(0, 2))))
    edges = np.searchsorted(so_far, np.linspace(0, so_far[-1], _BANDS + 1))
    bands = (Signatures(*(x[:, i : j + 1] for x in classes)) for i, j in itertools.pairwise(edges))
    return np.asarray(np.mean([_from_others(band).min(axis=1) for band in bands], axis=0))


def _from_others(classes: Signatures) -> Floats:
    apart = signatures.distances(classes)
    np.fill_diagonal(apart, np.inf)
    return apart
