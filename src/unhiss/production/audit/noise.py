"""The speech and the noise in each cell, and so the SNR before and after."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.samples import Doubles, Floats
from unhiss.production.audit.cells import CLEANED, ORIGINAL, REMOVED

_MOST_DB = 60
WINDOW = 15  # cells over which noise must last
_DECAY = 0.65 ** np.arange(WINDOW, dtype=np.float32)  # of an echo, in a room that has much


def speech_and_noise(cells: Floats) -> Doubles:
    """In each cell: the speech, the noise, and the noise that is left, summed over the channels."""
    channels = [power for power in cells.swapaxes(0, 1) if power[:, ORIGINAL].any()]
    return np.sum([_of_one_channel(power) for power in channels], axis=0)


def _of_one_channel(power: Floats) -> list[Doubles]:
    """The noise is what was removed, less echo, and made up for what the pauses show was left."""
    original, cleaned, removed = power.T[[ORIGINAL, CLEANED, REMOVED]]
    is_heard = original > 0
    left = float(np.quantile(cleaned[is_heard] / original[is_heard], 0.02))
    if left < 0.7:
        noise = less_echo(removed, cleaned) / (1 - np.sqrt(left)) ** 2
    else:  # too little was removed to tell by
        noise = np.full_like(original, np.quantile(original[is_heard], 0.02))
    noise = np.minimum(noise, original, dtype=np.float64)
    speech = np.maximum(original - noise, cleaned - left * noise)
    speech = np.where(noise < original / 2, speech, np.maximum(cleaned - left * noise, 0))
    return [speech, noise, max(left, 1e-12) * noise]


def less_echo(removed: Floats, cleaned: Floats) -> Floats:
    """Without what rises and dies away with the voice: its echo, and any of the voice itself."""
    trail = np.convolve(cleaned, _DECAY)[: len(cleaned)]
    floor = np.minimum(sliding_rank(removed, 3 * WINDOW, 2) * 1.5, removed)
    is_loud = trail > np.quantile(trail, 0.85)
    share = np.median((removed - floor)[is_loud] / trail[is_loud]) if is_loud.any() else 0
    return np.maximum(removed - 3 * share * trail, floor)


def sliding_rank(values: Floats, size: int, rank: int) -> Floats:
    """The value with `rank` lower ones among the `size` rows around each."""
    padding = [(size // 2,) * 2] + [(0, 0)] * (values.ndim - 1)
    windows = sliding_window_view(np.pad(values, padding, "symmetric"), size, axis=0)
    parts = np.array_split(windows, len(windows) // 4096 + 1)
    return np.concatenate([np.sort(part)[..., rank].copy() for part in parts])


def snrs(cells: Floats) -> tuple[float, float]:
    totals = speech_and_noise(cells).sum(axis=1) + 1e-300
    ratios = totals[0] / totals[1:]
    before, after = (10 * np.log10(ratios + 1e-30)).clip(-_MOST_DB, _MOST_DB).round(2).tolist()
    return before, after
