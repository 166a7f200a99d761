"""Hum in a live stream: predicted a hop ahead from the past alone, and so with no delay."""

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.production.hum.cycles import Cycles
from unhiss.production.hum.fitting import (
    ABSENT,
    CLOSEST,
    DRIFT,
    LOUDER,
    MEMORY,
    fit_hum,
    power_of,
    significant,
)
from unhiss.production.hum.search import Detection

_ADVANCE = np.array([[1.0, 1.0], [0.0, 1.0]])
_WANDER = np.diag([0, (DRIFT / (2 * np.pi)) ** 2])
_FORGETTING = np.exp(-1 / MEMORY)


class Tracker:
    """A Kalman filter of the phase and pitch, and running means of the amplitudes.

    It starts from a fit to `past`, and fades in over an `older` one. Call `predict` at once,
    and after each hop.
    """

    def __init__(
        self, past: Floats, rate: int, detection: Detection, older: "Tracker | None"
    ) -> None:
        self._basis = basis = Cycles(rate, detection.hertz)
        self.hop, self._floor = basis.hop, detection.power
        fit = fit_hum(past[len(past) % basis.hop :], basis, detection)
        # In cycles, at the centre of the frame before the newest.
        self._state = np.array([fit.cycles[-3], fit.cycles[-2] - fit.cycles[-3]])
        self._covariance = np.diag([1e-3, 2e-4]) ** 2
        self._amplitudes, self._precision = fit.amplitudes[-3], fit.precision[-3]
        fitted = power_of(significant(self._amplitudes, self._precision)).sum()
        self.power = max(float(fitted), detection.power)  # at the start
        self._others = MEMORY / self._precision
        self._overlap: Floats = np.zeros(basis.hop, np.float32)
        if older:
            self._overlap[: older.hop] = older._overlap[: basis.hop]

    def predict(self, past: Floats) -> Floats:
        """The hum in the hop that follows `past`."""
        self._state = _ADVANCE @ self._state
        self._covariance = _ADVANCE @ self._covariance @ _ADVANCE.T + _WANDER
        is_present = self._observe(past[-2 * self.hop :])
        # Two hops of a frame, faded in and out, to be added to those of its neighbours.
        amplitudes = np.zeros((3, len(self._amplitudes)), complex)
        amplitudes[1] = is_present * significant(self._amplitudes, self._precision)
        frame = self._basis.synthesise(
            amplitudes, self._state[0] + self._state[1] * np.arange(1, 4)
        )
        hum, self._overlap = self._overlap + frame[: self.hop], frame[self.hop :]
        return hum

    def _observe(self, frame: Floats) -> bool:
        found = self._basis.analyse(frame, self._state[0] + self._state[1] * np.arange(-1, 2))[1]
        if power_of(found).sum() < ABSENT * self._floor:
            return False
        errors = found - self._amplitudes
        unexplained = power_of(errors) + CLOSEST * (power_of(found) + 1e-4 * self._floor)
        self._others += 0.5 * (unexplained - self._others)
        weights = (power_of(found) < LOUDER * self.power) / np.maximum(self._others, unexplained)
        slopes = 2 * np.pi * self._basis.numbers * significant(self._amplitudes, self._precision)
        information, spread = weights @ power_of(slopes), self._covariance[0]
        gain = spread / (1 + information * spread[0])
        change = gain * (weights @ (errors * slopes.conj()).imag)
        self._state += change
        self._covariance = self._covariance - information * np.outer(gain, spread)
        found = found * np.exp(-2j * np.pi * change[0] * self._basis.numbers)
        self._precision = _FORGETTING * self._precision + weights
        self._amplitudes = self._amplitudes + weights / self._precision * (found - self._amplitudes)
        return True
