"""Enhancing a live stream."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Audio, Floats, Layout, as_samples, check_rate
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
from unhiss.enhancement.pipeline import Pipeline


class Enhancer:
    """Takes the noise out of a live stream, `latency` samples late (32 ms by default).

    It cannot look ahead, so it spares everything for the moment that it takes to learn the
    noise. All compiling is done by the time the constructor returns. The arguments are those of
    `enhance`. Use one for each stream, from one thread at a time.

    >>> enhancer = Enhancer(16_000)
    >>> enhancer.process(np.zeros(160)).shape, enhancer.latency
    ((160,), 511)
    """

    _ready: Floats  # output that is made but not yet due

    def __init__(
        self,
        rate: int,
        channels: int = 1,
        *,
        method: str | Method = "auto",
        max_reduction_db: float | None = None,
        noise: Noise | None = None,
    ) -> None:
        self._start = functools.partial(
            Pipeline,
            find_method(method),
            rate,
            channels,
            max_reduction_db=max_reduction_db,
            noise=noise_samples(noise, check_rate(rate)),
        )
        rehearsal = self._start()
        rehearsal.process(np.eye(rehearsal.channels, 2 * rehearsal.latency, 1, np.float32))
        self.rate, self.channels = rehearsal.rate, rehearsal.channels
        self.latency = rehearsal.latency
        self._layout = Layout(np.dtype(np.float32), flat=self.channels == 1)
        self.reset()

    def process(self, block: ArrayLike) -> Audio:
        """As many samples as `block` has, in its layout. A refused block changes nothing."""
        samples, self._layout = as_samples(block, self.channels)
        ready = np.concatenate([self._ready, self._pipeline.process(samples.T).T])
        self._ready = ready[len(samples) :].copy()
        return self._layout.restore(np.ascontiguousarray(ready[: len(samples)]))

    def flush(self) -> Audio:
        """The last `latency` samples, laid out as the last block was. It then starts again."""
        rest = np.concatenate([self._ready, self._pipeline.flush().T])
        self.reset()
        return self._layout.restore(np.ascontiguousarray(rest))

    def reset(self) -> None:
        """Forget the stream so far."""
        self._pipeline = self._start()
        self._ready = np.zeros((self.latency, self.channels), np.float32)
