"""What stages have in common: the frame that they work on, and how they start."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32, inline
from unhiss.dsp.lanes import LANES
from unhiss.dsp.layers import aligned
from unhiss.dsp.samples import Floats
from unhiss.stages.settings import Settings

# Every power and ratio is kept within these, so that nothing overflows or turns denormal.
LEAST_POWER = f32(1e-30)
LEAST_SNR, MOST_SNR = f32(1e-8), f32(1e8)


@inline
def bounded_ratio(power: float, reference: float) -> float:
    """Their ratio, up to `MOST_SNR`. Clipping afterwards is too late: an overflow may give NaN."""
    return min(power, MOST_SNR * reference) / reference


class Frame(NamedTuple):
    """The current frame. Each array has a value for each bin; stages write into them in place."""

    rate: int
    size: int
    hop_seconds: float
    frequency: Floats  # Hz
    number: NDArray[np.int64]  # one element: frames heard so far
    primed: NDArray[np.bool_]  # one element: noise_power was just set, for the tracker to adopt
    arrays: Floats  # all those below, as its rows, padded so that each starts on a cache line

    power: Floats  # |Y|², summed over linked channels
    noise_power: Floats  # λ
    speech_presence: Floats  # p
    posterior_snr: Floats  # γ
    prior_snr: Floats  # ξ
    rough_amplitude: Floats  # χ₀; this and the next are set if a stage `uses_masking`
    masking: Floats  # the masking threshold, scaled to 0…1 within the frame
    alpha: Floats
    beta: Floats
    shape: Floats  # c
    gain: Floats  # G
    last_speech_snr: Floats  # G²γ of the last frame, before the floor
    last_speech_power: Floats  # G²|Y|² of the last frame, after it

    @staticmethod
    def blank(rate: int, size: int, hop: int) -> "Frame":
        frequency = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
        number, primed = np.zeros(1, np.int64), np.zeros(1, np.bool_)
        bins = len(frequency)
        arrays = aligned(np.zeros((len(PER_BIN), bins + -bins % LANES), np.float32))
        frame = Frame(rate, size, hop / rate, frequency, number, primed, arrays, *arrays[:, :bins])
        frame.last_speech_snr[:] = 1
        return frame

    def filled(self, value: float = 0.0) -> Floats:
        """A new array with `value` in every bin."""
        return aligned(np.full_like(self.power, value))

    def per_hop(self, factor: float, quoted_hop: float) -> float:
        """A smoothing factor that was quoted for a hop of so many seconds, at this hop."""
        return f32(factor ** (self.hop_seconds / quoted_hop))

    def hops(self, seconds: float) -> int:
        """The number of frames in a duration, at least one."""
        return max(round(seconds / self.hop_seconds), 1)

    def bins_below(self, hertz: float) -> int:
        return int(np.searchsorted(self.frequency, hertz))


PER_BIN = Frame._fields[Frame._fields.index("power") :]


class Step(Protocol):
    """Something to do on every frame.

    A NamedTuple of state whose `step` is a kernel is compiled into the loop. Anything else works
    too, with the loop in Python.
    """

    def step(self, frame: Frame) -> None: ...


@dataclass(frozen=True)
class Stage(Settings):
    """The settings of one part of a method. Define `step`, or `start` if there is state."""

    uses_masking: ClassVar[bool] = False

    def start(self, frame: Frame) -> list[Step]:
        """The steps that run this stage on a new stream."""
        return [self]

    def step(self, frame: Frame) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define step() or start()")


class NoiseTracker(Stage):
    """Sets `noise_power` and `speech_presence`."""


class PriorSnr(Stage):
    """Sets `prior_snr`."""


class Gain(Stage):
    """Sets `gain`."""


class Floor(Stage):
    """Raises `gain` where it is too low."""


def power_ratio(decibels: float) -> float:
    return f32(10 ** (decibels / 10))


def amplitude_ratio(decibels: float) -> float:
    return f32(10 ** (decibels / 20))
