"""Learning the noise of a recording from what is to come."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.spectral import Estimate
from unhiss.dsp.stft import Spectra, power_of
from unhiss.enhancement.estimators import Tracking
from unhiss.enhancement.initial_noise import LOOK_AHEAD_SECONDS, noise_ahead
from unhiss.enhancement.muting import find_unmutes, is_held_note, unmute_reach
from unhiss.stages.base import Frame, power_ratio

_NEW_NOISE = power_ratio(20)

Start = Callable[[Floats | None, Spectra | None], Tracking]
"""Makes an estimator, given a first estimate of the noise and the frames that gave it."""


class LookAhead:
    """Holds a few seconds back, and starts an estimator on the noise in them: at the beginning,
    and again wherever a mute ends."""

    def __init__(self, start: Start, frame: Frame) -> None:
        self._start, self._frame = start, frame
        self._partial = frame.hops(frame.size / frame.rate) - 1  # frames that reach back before it
        self._opening = frame.hops(LOOK_AHEAD_SECONDS)
        self._reach = self._opening + unmute_reach(frame)
        self._estimator = start(None, None)
        self.latency = self._reach + self._estimator.latency
        self._held: deque[Spectra] = deque()
        self._levels = np.zeros(0, np.float32)  # the power of each frame held
        self._has_begun = False

    def process(self, spectra: Spectra) -> Iterator[Estimate]:
        levels = np.empty(len(spectra), np.float32)
        _total_power(spectra.view(np.float32).reshape(len(spectra), -1), levels)
        self._levels = np.concatenate([self._levels, levels])
        self._held.append(spectra)
        while self._held and len(self._levels) >= len(self._held[0]) + self._reach:
            yield from self._release_oldest()

    def flush(self) -> Iterator[Estimate]:
        # The last frames reach past the end, so they say little of the noise.
        self._levels = self._levels[: max(len(self._levels) - self._partial - 1, 0)]
        while self._held:
            yield from self._release_oldest()
        yield from self._estimator.flush()

    def _release_oldest(self) -> Iterator[Estimate]:
        spectra, done = self._held[0], 0
        starts = [0] * (not self._has_begun) + find_unmutes(self._levels, self._frame)
        for start, stop in itertools.pairwise([*starts, len(self._levels)]):
            if start > len(spectra):
                break
            if start > done:
                yield from self._estimator.process(spectra[done:start])
            done, end = start, min(stop, start + self._opening)
            if restarted := self._restart(start + self._partial, end):
                yield from self._estimator.flush()
                self._estimator = restarted
        if done < len(spectra):
            yield from self._estimator.process(spectra[done:])
        self._levels, self._has_begun = self._levels[len(self._held.popleft()) :], True

    def _restart(self, first: int, stop: int) -> Tracking | None:
        """A new estimator, if these frames hold far more noise than was known."""
        if first >= stop:
            return None
        opening = np.concatenate(self._held)[first:stop]
        power, known = power_of(opening), self._estimator.noise_power.sum()
        noise = noise_ahead(power, self._frame)
        if noise is None or noise.sum() <= _NEW_NOISE * known:
            return None
        return None if known and is_held_note(power, self._frame) else self._start(noise, opening)


@kernel
def _total_power(parts: Floats, levels: Floats) -> None:
    for t in range(len(parts)):
        total = 0.0
        for i in range(parts.shape[1]):
            total += parts[t, i] * parts[t, i]
        levels[t] = total
