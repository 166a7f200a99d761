"""What an estimator finds."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from unhiss.dsp.samples import Doubles, Floats
from unhiss.errors import AudioError

LEAST_DB, MOST_DB = -40.0, 100.0


class TooLittleSoundError(AudioError):
    """The recording is silent, or too short, to have an SNR."""


class Timeline(NamedTuple):
    """The speech and noise levels in each half second, at its centre. Digital silence has none."""

    seconds: Doubles
    speech_dbfs: Doubles
    noise_dbfs: Doubles

    @property
    def db(self) -> Doubles:
        """The SNR at each time."""
        return self.speech_dbfs - self.noise_dbfs


@dataclass(frozen=True)
class SnrEstimate:
    """Speech energy over noise energy in a whole recording: `db`, from `low` to `high` at 90 %.

    The levels are mean squares over the time that is not digital silence, so they differ by `db`.
    `speech_share` is of the recording's `seconds`, and `clipped_share` of its samples.
    Only the method `auto` gives `speech_share`, `timeline` and the stretches of `speech`.
    """

    db: float
    low: float
    high: float
    speech_dbfs: float
    noise_dbfs: float
    speech_share: float | None
    clipped_share: float
    seconds: float
    timeline: Timeline | None = field(repr=False, compare=False)
    speech: list[tuple[float, float]] | None = field(default=None, repr=False, compare=False)


class Reading(NamedTuple):
    """A method's own part of the estimate, on a clock that stops for digital silence."""

    db: float
    low: float
    high: float
    spoken: Doubles | None = None  # the time of each frame with speech
    timeline: Timeline | None = None  # each level relative to its own mean
    clarity_db: float = math.inf  # the room's C50 while someone speaks


@runtime_checkable
class SnrEstimator(Protocol):
    """A method at work on one recording."""

    def add(self, chunk: Floats) -> None:
        """Take the next few seconds: `(channels, samples)`, with no DC and no digital silence."""

    def reading(self) -> Reading:
        """The result, once there are no more chunks."""


def decibels(power: float) -> float:
    return 10 * math.log10(max(float(power), 1e-300))


def speech_part(snr_db: float) -> float:
    """The share of the energy that is speech. That of the noise is `speech_part(-snr_db)`."""
    return 1 / (1 + 10 ** (-snr_db / 10))
