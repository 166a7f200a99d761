"""Leaving out digital silence, which is neither speech nor noise."""

import numpy as np

from unhiss.dsp.samples import Doubles, Floats

_SHORTEST_SECONDS = 0.02  # longer than the flat top of any clipped wave


class SilenceRemover:
    """Drops each run of samples that stays at one value, zero or not, in every channel.

    Blocks are `(channels, samples)`. Their sizes never change the output.
    """

    def __init__(self, rate: int, channels: int) -> None:
        self._shortest = round(_SHORTEST_SECONDS * rate)
        self._held = np.zeros((channels, 0), np.float32)
        self._kept = 0
        self._gaps = {0: 0}  # the samples dropped before each place in the output

    def process(self, block: Floats) -> Floats:
        samples = np.empty((len(block), self._held.shape[1] + block.shape[1]), np.float32)
        np.concatenate([self._held, block], axis=1, out=samples)
        repeats = np.zeros(samples.shape[1] + 1, np.bool_)
        np.all(samples[:, 1:] == samples[:, :-1], axis=0, out=repeats[1:-1])
        runs = np.flatnonzero(repeats[1:] != repeats[:-1]).reshape(-1, 2) + np.array([0, 1])
        # The last run may go on, so enough of it to show that it is silence waits for more.
        end = max(samples.shape[1] - 1, 0)
        if len(runs) and runs[-1, 1] == samples.shape[1]:
            end, runs = runs[-1, 0], runs[:-1]
        parts, done = [], 0
        for start, stop in runs[runs[:, 1] - runs[:, 0] >= self._shortest].tolist():
            parts.append(self._keep(samples[:, done:start], stop - start))
            done = stop
        self._held = samples[:, end : end + self._shortest].copy()
        last = self._keep(samples[:, done:end], samples.shape[1] - end - self._held.shape[1])
        return np.hstack([*parts, last]) if parts else last

    def flush(self) -> Floats:
        return self._keep(self._held[:, : self._held.shape[1] % self._shortest], 0)

    def original_places(self, places: Doubles) -> Doubles:
        """Where in the input these samples of the output were."""
        places = np.minimum(places, self._kept - 1)  # or a last frame would lie past a silent end
        dropped = np.cumsum(list(self._gaps.values()))
        return places + dropped[np.searchsorted(list(self._gaps), places, side="right") - 1]

    def _keep(self, samples: Floats, then_dropped: int) -> Floats:
        self._kept += samples.shape[1]
        if then_dropped:
            self._gaps[self._kept] = self._gaps.get(self._kept, 0) + then_dropped
        return samples


def without_silence(samples: Floats, rate: int) -> Floats:
    remover = SilenceRemover(rate, len(samples))
    return np.hstack([remover.process(samples), remover.flush()])
