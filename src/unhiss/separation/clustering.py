"""Frames clustered by where they come from: a first, generous guess at the talkers.

There start out more groups than there can be talkers. Then groups in one place are merged, and one
that lies between two others, being both at once, is dropped.
"""

from collections.abc import Iterator

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation import signatures
from unhiss.separation.spectra import across_frames

_GROUPS, _DIMENSIONS = 16, 12
_POWER_ITERATIONS, _CLUSTER_ITERATIONS = 5, 10
_SAME = 0.1  # the distance under which groups are in one place
_BETWEEN = (0.2, 0.8)  # of the way from one group to another


def agglomerate(features: signatures.Features) -> Iterator[tuple[Floats, float]]:
    """`(groups, frames)` of 0 and 1, ever fewer, each with the least distance between them."""
    members = _k_means(_principal_scores(features))
    directions, saliency = signatures.of_frames(features, members)
    while len(members) > 1:
        apart = signatures.distances(signatures.Signatures(directions, saliency))
        off_line = 2 * _off_line(apart)
        np.fill_diagonal(apart, np.inf)
        nearest = apart.min(axis=1)
        is_mixed = (off_line < nearest) & (nearest > _SAME)
        gaps = np.where(is_mixed, off_line, nearest)
        group = int(gaps.argmin())
        yield members.copy(), float(gaps[group])
        if not is_mixed[group]:
            into = apart[group].argmin()
            members[into] += members[group]
            saliency[..., into] += saliency[..., group]
            share = saliency[:, :, None, group] / (saliency[:, :, None, into] + f32(1e-9))
            directions[..., into] += share * (directions[..., group] - directions[..., into])
        members = np.delete(members, group, axis=0)
        directions, saliency = np.delete(directions, group, -1), np.delete(saliency, group, -1)
    yield members, np.inf


def _off_line(apart: Floats) -> Floats:
    """Each group's least squared distance from the middle of a line between two others."""
    to_first, to_second, length = apart[:, :, None], apart[:, None], apart + f32(1e-9)
    along = (to_first - to_second + length) / (2 * length)  # (groups, firsts, seconds)
    is_between = (along > _BETWEEN[0]) & (along < _BETWEEN[1]) & (length > _SAME)
    return np.where(is_between, to_first - along**2 * length, np.inf).min(axis=(1, 2))


def principal_subspace(rows: Floats, dimensions: int, iterations: int) -> Floats:
    """`(frames, dimensions)`: the leading right singular vectors, by subspace iteration."""
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], dimensions), np.float32)
    for _ in range(iterations):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    return basis


def _principal_scores(features: signatures.Features) -> Floats:
    """`(frames, dimensions)`: where each frame lies along the main ways in which they differ."""
    directions, saliency = features.directions, features.saliency
    usual = directions @ saliency[..., None] / (saliency.sum(axis=1)[:, None, None] + f32(1e-9))
    energy = np.sum(saliency**2, axis=0)
    rows = directions - usual
    rows *= (saliency / (np.sqrt(energy) + 0.3 * np.sqrt(energy.mean()) + f32(1e-9)))[:, None]
    rows = rows.reshape(-1, len(energy))
    axes = np.linalg.qr(rows @ principal_subspace(rows, _DIMENSIONS, _POWER_ITERATIONS)).Q
    return across_frames(axes.T @ rows).T


def _k_means(scores: Floats) -> Floats:
    """`(groups, frames)`, by direction, from a start that is as far apart as it can be."""
    lengths = np.linalg.norm(scores, axis=1)
    directions = scores / (lengths[:, None] + f32(1e-20))
    chosen = [int(lengths.argmax())]
    while len(chosen) < _GROUPS:
        likeness = (directions[chosen] @ directions.T).max(axis=0)
        chosen.append(int(np.argmax(lengths * (1 - likeness))))
    centres = directions[chosen]
    for _ in range(_CLUSTER_ITERATIONS):
        members = np.eye(_GROUPS, dtype=np.float32)[:, (centres @ directions.T).argmax(axis=0)]
        centres = members @ scores
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + f32(1e-20)
    return members
