"""A look-ahead peak limiter that leaves all other samples exactly as they were."""

import numpy as np
from numpy.typing import NDArray

from unhiss.audio.true_peak import REACH, interpolators, true_peaks
from unhiss.dsp.samples import Audio, Doubles

_HOLD_SECONDS = 0.02  # a period of the lowest pitch, so that the gain does not follow the waveform
_MARGIN_DB = 0.1  # covers rounding, and what oversampling misses of a true peak
_STEPS_PER_DB = 10**7  # reductions are whole steps, whose sums do not depend on the block sizes


class Limiter:
    """Keeps a stream of `(samples, channels)` at or under `ceiling_db`, with one gain for all.

    With `true_peak`, the waveform between the samples counts too. The gain falls over the
    `attack_seconds` before a peak, so `latency` samples are held back until `flush`.
    `reduction_db` is the deepest reduction so far.
    """

    def __init__(
        self,
        rate: int,
        channels: int,
        *,
        ceiling_db: float = 0.0,
        true_peak: bool = False,
        attack_seconds: float = 0.005,
        release_db_per_second: float = 40,
    ) -> None:
        self._ceiling = 10 ** (ceiling_db / 20)
        self._attack, self._hold = round(attack_seconds * rate), round(_HOLD_SECONDS * rate)
        self._release = round(release_db_per_second * _STEPS_PER_DB / rate)
        self._reach = REACH if true_peak else 0
        self._taps = interpolators(rate) if true_peak else None
        self.latency = self._attack + self._reach
        self.reduction_db = 0.0
        self._recent: Audio = np.zeros((self.latency + self._reach, channels), np.float32)
        self._needed = np.zeros(self._attack + self._hold, np.int64)
        self._released = np.zeros(self._attack + 1, np.int64)
        self._lead_in = self.latency

    def process(self, block: Audio) -> Audio:
        count = len(block)
        if not count:
            return block
        samples = np.concatenate([self._recent, block])
        self._recent = samples[count:].copy()
        delayed = samples[self._reach : self._reach + count]
        ahead = samples[self._attack :]
        peaks = np.abs(ahead) if self._taps is None else true_peaks(ahead, self._taps)[:, None]
        if peaks.max() > self._ceiling or self._needed.any() or self._released.any():
            gain = self._gain(peaks.max(axis=1).astype(np.float64))
            delayed = (delayed * gain[:, None]).astype(samples.dtype)
        skip = min(self._lead_in, count)
        self._lead_in -= skip
        return delayed[skip:]

    def flush(self) -> Audio:
        return self.process(np.zeros((self.latency, self._recent.shape[1]), np.float32))

    def _gain(self, peaks: Doubles) -> Doubles:
        """For the samples `_attack` before these peaks."""
        from scipy.ndimage import maximum_filter1d  # slow to import, and seldom needed

        count, over = len(peaks), peaks > self._ceiling
        excess_db = 20 * np.log10(peaks[over] / self._ceiling) + _MARGIN_DB
        self.reduction_db = max(self.reduction_db, float(excess_db.max(initial=0)))
        needed = np.concatenate([self._needed, np.zeros(count, np.int64)])
        needed[-count:][over] = np.ceil(excess_db * _STEPS_PER_DB)
        window, self._needed = len(self._needed) + 1, needed[count:]
        held = maximum_filter1d(needed, window)[window // 2 :][:count]

        ramp = self._release * np.arange(1, count + 1)
        decayed = np.maximum(np.maximum.accumulate(held + ramp), self._released[-1]) - ramp
        released: NDArray[np.int64] = np.concatenate([self._released, decayed])
        span, self._released = len(self._released), released[count:]
        # Each value in the mean has seen the peak, so the mean is deep enough for it.
        sums = np.cumsum(released)
        return 10 ** ((sums[:count] - sums[span:]) / (20 * _STEPS_PER_DB * span))
