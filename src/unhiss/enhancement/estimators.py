"""A method's stages as an estimator of spectra."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.spectral import Estimate, Estimator
from unhiss.dsp.stft import Spectra, power_of
from unhiss.enhancement.loop import FrameLoop
from unhiss.enhancement.method import Method
from unhiss.enhancement.muting import MuteDetector
from unhiss.enhancement.tracking import tracking_steps
from unhiss.stages.base import Frame


@dataclass(frozen=True)
class Setup:
    """All that it takes to start a method on one channel, or on several that are linked."""

    method: Method
    rate: int
    channels: int
    least_gain: float
    dereverb: bool
    known_noise: Floats | None  # the power of each bin, in place of the tracker's
    findings: tuple[str, ...]  # the arrays of `Frame` that each estimate carries

    def frame(self) -> Frame:
        return Frame.blank(self.rate, *self.method.frames.size_and_hop(self.rate))


class Tracking(Estimator, Protocol):
    """An estimator that follows the noise."""

    noise_power: Floats
    """Of each bin, in the last frame that it was given."""


class StageEstimator:
    """A real gain for each bin, from one stage after another. Muted frames pass untouched."""

    latency = 0

    def __init__(self, setup: Setup, initial_noise: Floats | None) -> None:
        method, frame = setup.method, setup.frame()
        steps = [
            *tracking_steps(method.noise, frame, initial_noise, setup.known_noise),
            *method.prior_steps(frame),
            *method.gain_steps(frame, setup.least_gain),
        ]
        self._names = ("gain", *setup.findings)
        self._loop = FrameLoop(steps, frame, ["power"], self._names)
        self._mutes = MuteDetector(frame, initial_noise)
        self.noise_power = frame.noise_power

    def process(self, spectra: Spectra) -> Iterator[Estimate]:
        power = power_of(spectra)
        muted = self._mutes.mark(power)
        found = with_mutes(self._loop.run(unmuted(power, muted)[:, None]), muted, self._names)
        apply_gains(spectra.view(np.float32), found)
        yield Estimate(spectra, found[:, 1:])

    def flush(self) -> Iterable[Estimate]:
        return ()


def unmuted(rows: NDArray[Any], muted: NDArray[np.bool_]) -> NDArray[Any]:
    """The rows of the frames that are not muted."""
    return rows[~muted] if np.count_nonzero(muted) else rows


def with_mutes(found: Floats, muted: NDArray[np.bool_], names: tuple[str, ...]) -> Floats:
    """`found`, and rows for the muted frames, where the gain is 1 and all else 0."""
    if len(found) == len(muted):
        return found
    rows = np.empty((len(muted), *found.shape[1:]), np.float32)
    rows[muted], rows[~muted] = np.array([[name == "gain"] for name in names]), found
    return rows


@kernel
def apply_gains(parts: Floats, found: Floats) -> None:
    for t in range(len(parts)):
        for channel in range(parts.shape[1]):
            for k in range(found.shape[2]):
                parts[t, channel, 2 * k] *= found[t, 0, k]
                parts[t, channel, 2 * k + 1] *= found[t, 0, k]
