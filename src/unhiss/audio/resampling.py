"""Changing the sample rate of an array."""

import soxr
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Audio, as_samples, check_rate


def resample(audio: ArrayLike, from_rate: int, to_rate: int) -> Audio:
    """`audio` at `to_rate` hertz, with no delay, in the same dtype and layout (soxr, HQ)."""
    samples, layout = as_samples(audio)
    return layout.restore(soxr.resample(samples, check_rate(from_rate), check_rate(to_rate)))
