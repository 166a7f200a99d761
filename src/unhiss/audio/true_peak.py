"""The peaks of the waveform between the samples (ITU-R BS.1770, annex 2)."""

import math

import numpy as np

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Audio, Floats

REACH = 16  # samples on each side of an interpolated one

_OVERSAMPLED_RATE = 192_000
_CHUNK = 2048  # samples, which stay in the cache


def interpolators(rate: int) -> Floats:
    """Windowed sincs, one for each point between two samples."""
    factor = min(max(math.ceil(_OVERSAMPLED_RATE / rate), 2), 12)
    times = np.arange(-REACH, REACH + 1) - np.arange(1, factor)[:, None] / factor
    return (np.sinc(times) * np.cos(np.pi * times / (2 * REACH + 2)) ** 2).astype(np.float32)


def true_peaks(samples: Audio, taps: Floats) -> Floats:
    """The most in any channel from each sample up to the next, less `REACH` at each end."""
    peaks = np.zeros(len(samples) - 2 * REACH, np.float32)
    for channel in np.ascontiguousarray(samples.T, np.float32):
        _raise_to_true_peaks(channel, taps, np.empty(_CHUNK, np.float32), peaks)
    return peaks


@kernel
def _raise_to_true_peaks(samples: Floats, taps: Floats, between: Floats, peaks: Floats) -> None:
    for start in range(0, len(peaks), len(between)):
        part = peaks[start : start + len(between)]
        on = samples[start + taps.shape[1] // 2 :]
        for n in range(len(part)):
            part[n] = max(part[n], abs(on[n]))
        for phase in range(len(taps)):
            between[:] = 0.0
            for k in range(taps.shape[1]):
                tap, shifted = taps[phase, k], samples[start + k :]
                for n in range(len(part)):
                    between[n] += tap * shifted[n]
            for n in range(len(part)):
                part[n] = max(part[n], abs(between[n]))
