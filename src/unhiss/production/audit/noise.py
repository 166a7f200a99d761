"""The speech and the noise in each cell, and so the SNR before and after."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.samples import Doubles, Floats

_MOST_DB = 60
WINDOW = 15  # cells over which noise must last
_DECAY = 0.65 ** np.arange(WINDOW, dtype=np.float32)  # of an echo, in a room that has much


def speech_and_noise(power: Floats) -> tuple[Doubles, Doubles, float]:
    """In each of `(cells, 5)` of the original, and the share of the noise's power that is left.

    The noise is what was removed, less echo, and made up for what the pauses show was left of it.
    """
    original, cleaned, removed = power[:, :3].T
    is_heard = original > 0
    left = float(np.quantile(cleaned[is_heard] / original[is_heard], 0.02))
    if left < 0.7:
        noise = less_echo(removed, cleaned) / (1 - np.sqrt(left)) ** 2
    else:  # too little was removed to tell by
        noise = np.full_like(original, np.quantile(original[is_heard], 0.02))
    noise = np.minimum(noise, original, dtype=np.float64)
    speech = np.maximum(original - noise, cleaned - left * noise)
    return (
        np.where(noise < original / 2, speech, np.maximum(cleaned - left * noise, 0)),
        noise,
        left,
    )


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


def snrs(power: Floats) -> tuple[float, float]:
    speech, noise, left = speech_and_noise(power)
    ratios = np.array([1, 1 / max(left, 1e-12)]) * (speech.sum() + 1e-300) / (noise.sum() + 1e-300)
    before, after = (10 * np.log10(ratios + 1e-30)).clip(-_MOST_DB, _MOST_DB).round(2).tolist()
    return before, after
