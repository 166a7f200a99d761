"""What to do where the gain is too low. Equation numbers are those of Parchami et al. 2015."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.stages.base import Floor, Frame, Step, amplitude_ratio, bounded_ratio
from unhiss.stages.settings import Attenuation, Fraction, Hertz


@dataclass(frozen=True)
class Fixed(Floor):
    """No gain is under `level_db`, and all under `low_cut_hz`, where no voice is, is held there."""

    level_db: Attenuation = -25.0
    low_cut_hz: Hertz = 0.0

    def start(self, frame: Frame) -> list[Step]:
        return [FixedFloorState(amplitude_ratio(self.level_db), frame.bins_below(self.low_cut_hz))]


class FixedFloorState(NamedTuple):
    level: float
    cut_bins: int

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            frame.gain[k] = max(frame.gain[k], self.level)
        for k in range(self.cut_bins):
            frame.gain[k] = self.level


@dataclass(frozen=True)
class LowCut(Fixed):
    """Holds what lies under `low_cut_hz` lower still, at `low_cut_db`, as rumble can be strong."""

    low_cut_hz: Hertz = 70.0
    low_cut_db: Attenuation = -27.0

    def start(self, frame: Frame) -> list[Step]:
        cut = amplitude_ratio(min(self.low_cut_db, self.level_db))
        floor = FixedFloorState(amplitude_ratio(self.level_db), 0)
        return [floor, LowCutState(cut, frame.bins_below(self.low_cut_hz))]


class LowCutState(NamedTuple):
    level: float
    bins: int

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(self.bins):
            frame.gain[k] = self.level


@inline
def _masking_limit(masking: float) -> float:
    return 5.28 * masking + 1.0  # ρ₁, eq. 15


@dataclass(frozen=True)
class MaskedSubtraction(Floor):
    """Eq. 14: where γ is low, leave noise in proportion to the masking threshold."""

    uses_masking: ClassVar[bool] = True
    residual: Fraction = 0.015

    def start(self, frame: Frame) -> list[Step]:
        return [MaskedSubtractionState(f32(self.residual))]


class MaskedSubtractionState(NamedTuple):
    residual: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            posterior, masking, gain = frame.posterior_snr[k], frame.masking[k], frame.gain[k]
            floor = math.sqrt(self.residual * masking / posterior)
            frame.gain[k] = gain if posterior > _masking_limit(masking) else floor


@dataclass(frozen=True)
class Recursive(Floor):
    """Eq. 16: a gain under `threshold` (μ₀) is the mean of that and the last frame's output."""

    threshold: Fraction = 0.05

    def start(self, frame: Frame) -> list[Step]:
        return [RecursiveFloorState(f32(self.threshold))]


class RecursiveFloorState(NamedTuple):
    threshold: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            last = math.sqrt(bounded_ratio(frame.last_speech_power[k], frame.power[k]))
            floor = 0.5 * (self.threshold + last)
            frame.gain[k] = frame.gain[k] if frame.gain[k] > self.threshold else floor


@dataclass(frozen=True)
class PresenceSmoothed(Floor):
    """Eq. 17: under `threshold`·ρ₁, mix the rough estimate and the last output by speech presence.

    As printed the equation has `threshold=1`, which replaces nearly every gain.
    """

    uses_masking: ClassVar[bool] = True
    threshold: Fraction = 0.05

    def start(self, frame: Frame) -> list[Step]:
        return [PresenceSmoothedState(f32(self.threshold))]


class PresenceSmoothedState(NamedTuple):
    threshold: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            presence, last = frame.speech_presence[k], math.sqrt(frame.last_speech_power[k])
            amplitude = presence * frame.rough_amplitude[k] + (1.0 - presence) * last
            is_kept = frame.gain[k] > self.threshold * _masking_limit(frame.masking[k])
            floor = amplitude / math.sqrt(frame.power[k])
            frame.gain[k] = frame.gain[k] if is_kept else floor
