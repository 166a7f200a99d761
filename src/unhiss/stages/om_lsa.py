"""The gain under speech presence uncertainty (Cohen and Berdugo 2001)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unhiss.dsp.fastmath import clip, convolve, exp, log, smooth
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import LEAST_SNR, Floor, Frame, Step, amplitude_ratio, power_ratio
from unhiss.stages.imcra import presence_given_absence
from unhiss.stages.settings import Attenuation, Fraction, Hertz, Seconds

_ABSENT, _PRESENT, _HIGHEST_PEAK = power_ratio(-10), power_ratio(-5), power_ratio(10)
_LEAST_PRESENCE = f32(0.005)
_SURELY_ABSENT = f32(0.9)
_SPEECH_BAND_HZ = (50, 10_000)


@dataclass(frozen=True)
class PresenceWeighted(Floor):
    """Gᵖ · G_min^(1 − p), with `level_db` as G_min. It also sets `speech_presence` to its own p.

    Speech is likely where the smoothed prior SNR is high over `local_hz`, over `global_hz` and
    over the frame.
    """

    level_db: Attenuation = -18.0
    smoothing: Fraction = 0.7
    local_hz: Hertz = 94.0
    global_hz: Hertz = 969.0
    quoted_hop: Seconds = 0.008

    def start(self, frame: Frame) -> list[Step]:
        def window(hertz: float) -> Floats:
            hann = np.hanning(2 * int(hertz / frame.frequency[1] / 2) + 3)[1:-1]
            return (hann / hann.sum()).astype(np.float32)

        return [
            PresenceWeightedState(
                f32(np.log(amplitude_ratio(self.level_db))),
                frame.per_hop(self.smoothing, self.quoted_hop),
                window(self.local_hz),
                window(self.global_hz),
                frame.bins_below(_SPEECH_BAND_HZ[0]),
                frame.bins_below(_SPEECH_BAND_HZ[1]),
                np.array([0, 1], np.float32),
                *np.zeros((3, len(frame.gain)), np.float32),
            )
        ]


@inline
def _ramp(snr: float) -> float:
    share = log(max(snr, LEAST_SNR) / _ABSENT) / log(_PRESENT / _ABSENT)
    return _LEAST_PRESENCE + (1.0 - _LEAST_PRESENCE) * clip(share, 0.0, 1.0)


class PresenceWeightedState(NamedTuple):
    log_level: float
    smoothing: float
    local_window: Floats
    global_window: Floats
    first_bin: int
    stop_bin: int
    frame_snr: Floats  # of the last frame, and at the last peak
    mean_prior: Floats  # ζ
    local: Floats
    wide: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            self.mean_prior[k] = smooth(self.mean_prior[k], frame.prior_snr[k], self.smoothing)
        convolve(self.mean_prior, self.local_window, self.local)
        convolve(self.mean_prior, self.global_window, self.wide)

        band, snr = self.mean_prior[self.first_bin : self.stop_bin], 0.0
        for k in range(len(band)):
            snr += band[k] / f32(len(band))
        if snr <= _ABSENT:
            in_frame = _LEAST_PRESENCE
        elif snr > self.frame_snr[0]:
            in_frame, self.frame_snr[1] = 1.0, clip(snr, 1.0, _HIGHEST_PEAK)
        else:
            in_frame = _ramp(snr / self.frame_snr[1])
        self.frame_snr[0] = snr

        for k in range(len(frame.gain)):
            absence = 1.0 - _ramp(self.local[k]) * _ramp(self.wide[k]) * in_frame
            presence = presence_given_absence(absence, frame.prior_snr[k], frame.posterior_snr[k])
            frame.speech_presence[k] = presence if absence < _SURELY_ABSENT else 0.0
        for k in range(len(frame.gain)):
            log_gain = log(max(frame.gain[k], LEAST_SNR))
            frame.gain[k] = exp(smooth(log_gain, self.log_level, frame.speech_presence[k]))
