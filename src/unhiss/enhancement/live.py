"""Enhancing a live stream."""

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import MAX_CLIPS, Audio, Floats, Layout, as_samples, check_rate
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise
from unhiss.enhancement.options import Options
from unhiss.production import hum


class Enhancer:
    """Takes the noise out of a live stream, `latency` samples late (32 ms by default).

    It cannot look ahead, so some noise may pass while it learns what that is. All compiling is
    done by the time the constructor returns. Use one for each stream, from one thread at a time.
    Its other arguments are those of `enhance` that need no look ahead.

    Args:
        channels: Of each block.
        noise: The noise alone: an array at the same rate, or a file.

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
        dereverb: bool | None = None,
        link: bool = False,
        dehum: bool = True,
    ) -> None:
        self._options = Options(
            method=find_method(method),
            max_reduction_db=max_reduction_db,
            noise=noise,
            dereverb=dereverb,
            link=link,
            dehum=dehum,
        )
        self._denoiser = self._options.denoiser(check_rate(rate), channels)
        self.rate, self.channels = self._denoiser.rate, int(channels)
        self.latency = self._options.method.frames.stft(self.rate).size - 1
        hiss = np.random.default_rng(0).random((2 * self.latency, self.channels), np.float32)
        self._denoiser.for_stream().process(hiss)  # compiles
        if dehum:
            hum.compile_kernels()
        self._layout = Layout(np.dtype(np.float32), flat=self.channels == 1)
        self.reset()

    def process(self, block: ArrayLike) -> Audio:
        """As many samples as `block` has, in its layout. A refused block changes nothing."""
        samples, self._layout = as_samples(block, self.channels, MAX_CLIPS)
        ready = np.concatenate([self._ready, self._stream.process(samples)])
        self._ready = ready[len(samples) :].copy()
        return self._layout.restore(np.ascontiguousarray(ready[: len(samples)]))

    def flush(self) -> Audio:
        """The last `latency` samples, laid out as the last block was. It then starts again."""
        rest = np.concatenate([self._ready, self._stream.flush()])
        self.reset()
        return self._layout.restore(np.ascontiguousarray(rest))

    def reset(self) -> None:
        """Forget the stream so far."""
        self._stream = self._options.cleaner(self._denoiser, is_live=True)
        self._ready = np.zeros((self.latency, self.channels), np.float32)
