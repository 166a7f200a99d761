"""Assessing one channel, in one pass through the network."""

import math

import numpy as np
from numpy.typing import ArrayLike

from unhiss.assessment.audible import HighPass, with_gaps_zeroed
from unhiss.assessment.bandwidth import BandwidthMeter
from unhiss.assessment.result import Assessment
from unhiss.dsp.samples import Floats, as_samples, check_rate
from unhiss.errors import AudioError
from unhiss.measures.dnsmos import DnsmosMeter
from unhiss.production.hum.search import Detection, find_hum
from unhiss.production.loudness import integrated
from unhiss.production.meter import Meter
from unhiss.snr.calibration import shipped_calibration
from unhiss.snr.enhancer import EnhancerEstimator
from unhiss.snr.estimate import Reading, TooLittleSoundError, decibels, speech_part
from unhiss.snr.meter import SnrMeter
from unhiss.snr.silence import SilenceRemover

_LEAST_HUM_SHARE = 0.3  # of the time


class Assessor:
    """Assesses one channel of any length, in bounded memory: `add` each block, then `finish`.

    Args:
        rate: The sample rate, in hertz.
        dnsmos: Whether to add DNSMOS, which needs the extra of that name and is far slower.
    """

    def __init__(self, rate: int, *, dnsmos: bool = False) -> None:
        self._rate, self._samples = check_rate(rate), 0
        self._audible = _AudibleEstimator(self._rate)
        self._snr = SnrMeter(self._rate, method=self._audible)
        self._loudness = Meter(self._rate, [1.0])
        self._opinion = DnsmosMeter(self._rate) if dnsmos else None

    def add(self, block: ArrayLike) -> None:
        """Take `(samples,)`, float or integer PCM."""
        samples = as_samples(block)[0]
        if samples.shape[1] > 1:
            raise AudioError(
                f"an assessment is of one channel, not {samples.shape[1]}; give each on its own"
            )
        self._samples += len(samples)
        self._snr.add(samples)
        self._loudness.add(samples.copy())  # it keeps the end, and a caller may fill it again
        if self._opinion:
            self._opinion.add(samples)

    def finish(self) -> Assessment:
        try:
            snr = self._snr.finish()
        except TooLittleSoundError:
            return Assessment(self._samples / self._rate)
        loudness = integrated(self._loudness.finish()[0])
        hum_hz, hum_db = self._audible.hum(snr.db) or (None, None)
        return Assessment(
            seconds=snr.seconds,
            snr_db=snr.db,
            snr_low_db=snr.low,
            snr_high_db=snr.high,
            clarity_db=self._audible.enhancer.clarity_db if snr.speech else None,
            bandwidth_hz=self._audible.bandwidth.hertz(),
            loudness_lufs=loudness if math.isfinite(loudness) else None,
            clipped_share=snr.clipped_share,
            hum_hz=hum_hz,
            hum_db=hum_db,
            dnsmos=self._opinion.finish().overall if self._opinion else None,
            speech=snr.speech or [],
        )


def assess(audio: ArrayLike, rate: int, *, dnsmos: bool = False) -> Assessment:
    """What is wrong with one channel of speech, with no reference.

    Args:
        audio: `(samples,)`, float or integer PCM.
        rate: The sample rate, in hertz.
        dnsmos: Whether to add DNSMOS, which needs the extra of that name and is far slower.

    >>> assess(np.random.default_rng(0).normal(0, 0.1, 32_000), 16_000).fault
    'no speech'
    """
    assessor = Assessor(rate, dnsmos=dnsmos)
    assessor.add(audio)
    return assessor.finish()


class _AudibleEstimator:
    """The SNR meter's method `auto` on the audible band, and what else is measured there."""

    def __init__(self, rate: int) -> None:
        self.enhancer = EnhancerEstimator(rate, 1, shipped_calibration().correct)
        self.bandwidth = BandwidthMeter(rate)
        self._rate, self._high_pass = rate, HighPass(rate)
        self._silence = SilenceRemover(rate, 1)
        self._detections: list[Detection | None] = []
        self._powers: list[float] = []

    def add(self, chunk: Floats) -> None:
        samples = self._high_pass.process(chunk[0])
        gapped = with_gaps_zeroed(samples, chunk[0], self._rate)
        self.enhancer.add(self._silence.process(gapped[None]))
        self.bandwidth.add(samples)
        self._detections.append(find_hum(samples, self._rate))
        self._powers.append(float(samples @ samples) / len(samples))

    def reading(self) -> Reading:
        self.enhancer.add(self._silence.flush())
        reading = self.enhancer.reading()
        assert reading.spoken is not None
        spoken = self._silence.original_places(reading.spoken * self._rate) / self._rate
        return reading._replace(spoken=spoken, timeline=None)

    def hum(self, snr_db: float) -> tuple[int, float] | None:
        """The mains' frequency, and the hum's level against the speech."""
        seen = [detection for detection in self._detections if detection]
        is_sure = any(detection.is_sure for detection in seen)
        if not is_sure or len(seen) < _LEAST_HUM_SHARE * len(self._detections):
            return None
        hertz, power = np.median([(one.hertz, 2 * one.power) for one in seen], axis=0)
        return round(hertz / 10) * 10, decibels(power / np.mean(self._powers) / speech_part(snr_db))
