"""The bands that the network hears and sets gains for. Edges count bins of about 31 Hz."""

import numpy as np
from numpy.typing import NDArray

Edges = NDArray[np.int64]

BIN_HZ, HOP_SECONDS = 31.25, 0.016
GROUP = 8  # bands that the shared layers take at once
FILTERED_BINS = 112  # up to 3.5 kHz, the network also hears and corrects phase

# A band for each filtered bin, 32 from there to 8 kHz, and 16 to 24 kHz.
EDGES = np.concatenate(
    [
        np.arange(FILTERED_BINS),
        np.geomspace(FILTERED_BINS, 256, 33)[:-1].round(),
        np.geomspace(256, 768, 17).round(),
    ]
).astype(np.int64)


def within(edges: Edges, bins: int) -> Edges:
    """The edges at a rate with so many bins. Bands past half the rate are empty."""
    return np.minimum(edges, bins - 1)


def band_of_each_bin(edges: Edges, bins: int) -> NDArray[np.uint8]:
    """Bins past the last edge follow the last band."""
    edges = within(edges, bins)
    nearest = np.minimum(np.arange(bins), edges[-1] - 1)
    return (np.searchsorted(edges, nearest, side="right") - 1).astype(np.uint8)
