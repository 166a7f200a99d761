"""How audio is cut into frames."""

import functools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from unhiss.dsp.stft import Stft, Window, fast_length, window_shape
from unhiss.errors import SettingError
from unhiss.stages.settings import Range, Settings


@dataclass(frozen=True)
class Frames(Settings):
    """Frames of about `seconds`: the nearest length that the FFT is quick at.

    The square-root Hann window is applied before and after the transform, the others before only.
    """

    seconds: Annotated[float, Range(0.004, 0.5)] = 0.032
    overlap: Annotated[float, Range(0.5, 0.95)] = 0.5
    window: Window = "sqrt-hann"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not math.isclose(self._hops * (1 - self.overlap), 1, rel_tol=0.02):
            raise SettingError(
                f"overlap must leave a whole number of hops in a frame (0.5, 0.67, 0.75, 0.8 ...),"
                f" not {self.overlap}"
            )

    def size_and_hop(self, rate: int) -> tuple[int, int]:
        """In samples."""
        hop = fast_length(self.seconds * rate / self._hops)
        return hop * self._hops, hop

    def stft(self, rate: int) -> Stft:
        """Its window has unit sum, so that a tone has the same power at any rate."""
        return _stft(*self.size_and_hop(rate), self.window)

    @property
    def _hops(self) -> int:
        return round(1 / (1 - self.overlap))


@functools.lru_cache(maxsize=16)
def _stft(size: int, hop: int, window: Window) -> Stft:
    shape = window_shape(window, size)
    return Stft.of(shape / shape.sum(), shape if window == "sqrt-hann" else np.ones(size), hop)
