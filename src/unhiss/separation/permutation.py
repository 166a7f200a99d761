"""Putting the talkers in the same order in every bin."""

import itertools

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.separation.demixer import Demixer
from unhiss.separation.spectra import across_bins

_REACHES_HZ = (8000, 8000, 800, 200, 50)


def align(demixer: Demixer) -> None:
    """Swap talkers in the bins where they take turns against the others (Sawada et al. 2011)."""
    for i, j in itertools.combinations(range(demixer.talkers), 2):
        power, _ = demixer.measure(1)
        turns = (power[:, i] - power[:, j]) / (power[:, i] + power[:, j] + f32(1e-12))
        turns -= turns.mean(axis=1, keepdims=True)
        turns /= np.linalg.norm(turns, axis=1, keepdims=True) + f32(1e-9)
        signs = np.ones((len(turns), 1), np.float32)
        for reach in map(demixer.framing.bins_in, _REACHES_HZ):
            signed = turns * signs
            others = (across_bins(signed + 1, reach) - 1) - signed / (2 * reach + 1)
            signs = np.where(np.einsum("kt,kt->k", others, turns)[:, None] < 0, f32(-1), f32(1))
        demixer.swap(np.flatnonzero(signs < 0), i, j)
