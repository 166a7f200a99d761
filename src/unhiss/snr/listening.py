"""Running the enhancer for its gains alone."""

from collections.abc import Callable

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.pipeline import Pipeline

_STRETCH_SECONDS = 4.0


class Listener(Pipeline):
    """The default method with no inverse transform, and so no output.

    `observe` is shown a stretch of a few seconds of `(frames, bins)` power and gains at a time.
    Over a recording, the power times `energy_scale` adds up to the sum of the squared samples.
    """

    def __init__(self, rate: int, channels: int, observe: Callable[[Floats, Floats], None]) -> None:
        method = find_method("auto")
        size, hop = method.frames.size_and_hop(rate)
        self._held = np.zeros((channels, size - hop), np.float32)
        self._stretch = round(_STRETCH_SECONDS * rate / hop) * hop
        # Parseval's theorem, for half the spectrum through a sine window of unit sum.
        self.energy_scale = 2 * hop * 8 / np.pi**2
        super().__init__(method, rate, channels, observe=observe)

    def process(self, block: Floats) -> Floats:
        self._held = np.hstack([self._held, block])
        while self._held.shape[1] >= 1.5 * self._stretch:  # so that the last is never a scrap
            self._hear(self._stretch + self.stft.size - self.stft.hop)
        return block[:, :0]

    def restart(self, noise_power: Floats | None, ahead: Floats | None = None) -> None:
        self._hear(self._held.shape[1])
        super().restart(noise_power, ahead)

    def flush(self) -> Floats:
        nothing = self.process(np.zeros((self.channels, self.latency), np.float32))
        self._hear(self._held.shape[1])
        return nothing

    def _hear(self, samples: int) -> None:
        if samples >= self.stft.size:
            frames = len(self.gains(self.stft.power(self._held[:, :samples])))
            self._held = self._held[:, frames * self.stft.hop :]
