"""The 25 critical bands of Loizou's measures, which end near 4 kHz at every sample rate."""

import functools

import numpy as np

from unhiss.dsp.samples import Doubles

# fmt: off
CENTRES_HZ = np.array([
    50, 120, 190, 260, 330, 400, 470, 540, 617.372, 703.378, 798.717, 904.128, 1020.38, 1148.30,
    1288.72, 1442.54, 1610.70, 1794.16, 1993.93, 2211.08, 2446.71, 2701.97, 2978.04, 3276.17,
    3597.63,
])
WIDTHS_HZ = np.array([
    70, 70, 70, 70, 70, 70, 70, 77.3724, 86.0056, 95.3398, 105.411, 116.256, 127.914, 140.423,
    153.823, 168.154, 183.457, 199.776, 217.153, 235.631, 255.255, 276.072, 298.126, 321.465,
    346.136,
])
# Importance to intelligibility: ANSI S3.5-1997, table B.1, interpolated at the centres.
IMPORTANCE = 1e-4 * np.array([
    64, 154, 240, 373, 803, 978, 982, 809, 690, 608, 529, 473, 440, 440, 470, 489, 486, 491, 492,
    500, 538, 551, 545, 508, 449,
])
# fmt: on


@functools.lru_cache(maxsize=16)
def critical_band_filters(rate: int, fft_size: int) -> Doubles:
    """Gaussian filters, `(bins, bands)`, up to the last bin that any of them passes."""
    bins = np.arange(fft_size // 2)[:, None]
    distance = (bins - np.floor(CENTRES_HZ * fft_size / rate)) / (WIDTHS_HZ * fft_size / rate)
    filters = WIDTHS_HZ[0] / WIDTHS_HZ * np.exp(-11 * distance**2)
    filters[filters < np.exp(-30 / 4.606)] = 0
    return filters[: np.flatnonzero(filters[:, -1])[-1] + 1]
