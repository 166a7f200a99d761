"""Dereverberation by weighted prediction error (Nakatani et al. 2010)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unhiss.dsp.samples import Floats
from unhiss.separation.framing import Framing
from unhiss.stages.settings import Count, Range, Settings

_SECONDS, _HOPS = 0.032, 4
_FLOOR = 1e-6  # of the loudest frame
_LOADING = 1e-8


@dataclass(frozen=True)
class Wpe(Settings):
    """Subtracts what `taps` frames of all channels predict `delay` frames on. A hop is 8 ms."""

    taps: Annotated[int, Range(1, 100)] = 10
    delay: Annotated[int, Range(1, 100)] = 3
    iterations: Count = 3

    def apply(self, samples: Floats, rate: int) -> Floats:
        """`(samples, channels)` with less late echo."""
        framing = Framing.of(_SECONDS, rate, _HOPS)
        spectra = framing.analyse(samples)
        for parts in spectra:
            dry = self._dereverberate(parts[:, 0].astype(complex) + 1j * parts[:, 1])
            parts[:, 0], parts[:, 1] = dry.real, dry.imag
        return framing.synthesise(spectra, len(samples))

    def _dereverberate(self, heard: NDArray[np.complex128]) -> NDArray[np.complex128]:
        """One bin's `(channels, frames)`."""
        frames = heard.shape[1]
        padded = np.pad(heard, ((0, 0), (self.delay + self.taps - 1, 0)))
        past = sliding_window_view(padded, frames, axis=1)[:, : self.taps].reshape(-1, frames)  # x̃
        dry, history = heard, past.conj().T
        for _ in range(self.iterations):
            power = np.mean(dry.real**2 + dry.imag**2, axis=0)  # θ
            weighted = history / np.maximum(power, _FLOOR * power.max() + 1e-30)[:, None]
            gram = past @ weighted
            gram += (_LOADING * gram.trace().real + 1e-30) * np.eye(len(gram))
            dry = heard - np.linalg.solve(gram.T, (heard @ weighted).T).T @ past
        return dry
