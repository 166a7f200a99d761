"""Finding the levels at which a recorder cut a channel's peaks off."""

import math

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.samples import Floats

# A voice has ever fewer samples towards its peak; at a rail they pile up. Each row is the width
# of a pile as a share of the peak, and the least samples in it. Lossy coding spreads a pile out.
_EXACT, _SPREAD = (0.001, 5), (0.06, 40)
_PILED = 3.0  # times as many samples as in the band below. A tone has under 2.5.
_LEAST_VALUES = 16
_OVERSHOOT = 0.7  # of the peak: a spread pile lies above this


def clipped_places(samples: Floats) -> NDArray[np.int64]:
    """Which samples are clipped, at whatever level each side was cut."""
    none = np.zeros(0, np.int64)
    if not len(samples) or (lowest := float(samples.min())) == (highest := float(samples.max())):
        return none
    low, high = -_rail(-samples, -lowest), _rail(samples, highest)
    if low == -math.inf and high == math.inf:
        return none
    places = np.flatnonzero((samples <= low) | (samples >= high))
    # A tone in step with the sample rate repeats its peak, but never twice in a row.
    is_flat = (np.diff(places) == 1) & (np.diff(samples[places] > low) == 0)
    return places if is_flat.any() and not _is_dither(samples, len(places)) else none


def _is_dither(samples: Floats, at_rails: int) -> bool:
    """Dither in silence has a few values, each of them a pile, and most in the middle."""
    values = np.unique(samples[:: len(samples) // 4096 | 1])
    return len(values) < _LEAST_VALUES and at_rails < len(samples) / 2


def _rail(samples: Floats, peak: float) -> float:
    """The level at which the upper side was cut; infinite if it is whole."""
    if peak <= 0:
        return math.inf
    tall = np.sort(samples[samples > peak / 2])
    width, least = _EXACT
    below, edge = np.searchsorted(tall, [peak * (1 - 4 * width), peak * (1 - width)])
    # Very quiet PCM has so few values that its highest is a pile too, but smaller than the next.
    next_value = edge - np.searchsorted(tall, tall[edge - 1]) if edge else len(tall)
    if len(tall) - edge >= max(least, _PILED * max(edge - below, next_value)):
        return float(tall[edge])
    width, least = _SPREAD
    edges = peak * np.arange(_OVERSHOOT, 1 - width / 2, width / 6)
    starts = np.searchsorted(tall, edges[:, None] + width * peak * np.arange(-2, 2))
    under, piles = (starts[:, 2] - starts[:, 0]) / 2, starts[:, 3] - starts[:, 2]
    best = int(piles.argmax())
    if piles[best] < max(least, _PILED * under[best]):
        return math.inf
    # A steady sound piles up too, but every one of its peaks is as wide as the last.
    widths = np.diff(np.flatnonzero(np.diff(samples >= edges[best], prepend=False)))[::2]
    return float(edges[best]) if len(widths) and widths.std() > widths.mean() / 3 else math.inf
