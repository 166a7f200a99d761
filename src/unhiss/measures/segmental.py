"""Measures taken frame by frame and then averaged (Hu & Loizou 2008; Ma & Loizou 2011)."""

from collections.abc import Callable, Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.samples import Doubles
from unhiss.errors import AudioError
from unhiss.measures.bands import IMPORTANCE
from unhiss.measures.frames import EPSILON, Frames, frame_blocks, hamming_20_ms, hann_30_ms
from unhiss.measures.signals import Signal

_SNR_RANGE_DB = (-10, 35)


def _frame_snr(frames: Frames) -> Doubles:
    clean, processed = frames.samples
    error = clean - processed
    return 10 * np.log10(np.vecdot(clean, clean) / (np.vecdot(error, error) + EPSILON) + EPSILON)


def _frequency_weighted_snr(frames: Frames) -> Doubles:
    clean, processed = frames.in_bands(1) / frames.magnitudes.sum(axis=-1, keepdims=True)
    band_snr = 10 * np.log10(clean**2 / np.maximum((clean - processed) ** 2, EPSILON))
    return np.average(band_snr, axis=-1, weights=clean**0.2).clip(*_SNR_RANGE_DB)


def _weighted_spectral_slope(frames: Frames) -> Doubles:
    """Klatt (1982): differences in slope count most near the spectral peaks."""
    levels = 10 * np.log10(np.maximum(frames.in_bands(2), 1e-10))
    slopes = np.diff(levels)
    below_highest = levels.max(axis=-1, keepdims=True) - levels[..., :-1]
    below_nearest = _nearest_peaks(levels, slopes > 0) - levels[..., :-1]
    weights = np.mean(20 / (20 + below_highest) / (1 + below_nearest), axis=0)
    return np.average((slopes[0] - slopes[1]) ** 2, axis=-1, weights=weights)


def _nearest_peaks(levels: Doubles, rising: NDArray[np.bool]) -> Doubles:
    """The level of the peak uphill of each band."""
    count = rising.shape[-1]
    bands = np.arange(count)
    next_fall = np.minimum.accumulate(np.where(rising, count, bands)[..., ::-1], axis=-1)[..., ::-1]
    last_rise = np.maximum.accumulate(np.where(rising, bands, -1), axis=-1)
    # Going up in frequency, Loizou's code stops one band short. Published scores depend on it.
    return np.take_along_axis(levels, np.where(rising, next_fall - 1, last_rise + 1), axis=-1)


def _log_likelihood_ratio(frames: Frames) -> Doubles:
    return np.log(frames.prediction.likelihood_ratio)


def _itakura_saito(frames: Frames) -> Doubles:
    gain_ratio = frames.prediction.error[0] / frames.prediction.error[1]
    return np.minimum(frames.prediction.likelihood_ratio * gain_ratio - np.log(gain_ratio) - 1, 100)


def _cepstral_distance(frames: Frames) -> Doubles:
    cepstra = frames.prediction.cepstra()
    distance = np.linalg.norm(cepstra[:, 0] - cepstra[:, 1], axis=0)
    return np.minimum(10 * np.sqrt(2) / np.log(10) * distance, 10)


def _trimmed_mean(values: Doubles) -> float:
    """The mean of the lowest 95 %."""
    return np.sort(values)[: (95 * len(values) + 50) // 100].mean()


# The value of each frame, and how the frames are averaged.
SEGMENTAL: dict[str, tuple[Callable[[Frames], Doubles], Callable[[Doubles], float]]] = {
    "segsnr": (lambda frames: _frame_snr(frames).clip(*_SNR_RANGE_DB), np.mean),
    "segsnr_unclamped": (_frame_snr, np.mean),
    "fwsegsnr": (_frequency_weighted_snr, np.mean),
    "wss": (_weighted_spectral_slope, _trimmed_mean),
    "llr": (lambda frames: np.minimum(_log_likelihood_ratio(frames), 2), _trimmed_mean),
    "llr_uncapped": (_log_likelihood_ratio, _trimmed_mean),
    "itakura_saito": (_itakura_saito, _trimmed_mean),
    "cepstral": (_cepstral_distance, _trimmed_mean),
}


def segmental_scores(
    pieces: Iterable[tuple[Signal, Signal]], rate: int, keys: Collection[str]
) -> dict[str, float]:
    """These keys of `SEGMENTAL`, in one pass over the frames of all (clean, processed) pieces."""
    values: dict[str, list[Doubles]] = {key: [] for key in keys}
    for clean, processed in pieces if keys else ():
        for frames in frame_blocks(clean, processed, rate, hann_30_ms(rate)):
            for key in keys:
                values[key].append(SEGMENTAL[key][0](frames))
    return {key: SEGMENTAL[key][1](_joined(values[key])) for key in keys}


def snr_loss(clean: Signal, processed: Signal, rate: int, limit_db: float) -> float:
    """The share of `limit_db` by which band levels are off, weighted by their importance."""
    losses = []
    for frames in frame_blocks(clean, processed, rate, hamming_20_ms(rate)):
        clean_bands, processed_bands = frames.in_bands(1)
        loss = np.minimum(np.abs(20 * np.log10(clean_bands / processed_bands)) / limit_db, 1)
        losses.append(np.average(loss, axis=-1, weights=IMPORTANCE))
    return _joined(losses).mean()


def _joined(values: list[Doubles]) -> Doubles:
    if not values:
        raise AudioError("the reference is silent in every whole frame, so it cannot be scored")
    return np.concatenate(values)
