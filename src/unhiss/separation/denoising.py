"""An enhancer over a stream of `(channels, samples)`."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from unhiss.cores import usable_cores
from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.look_ahead import LookAhead
from unhiss.enhancement.method import Method
from unhiss.enhancement.pipeline import Pipeline


class _Unrehearsed(Pipeline):
    """Hears the first seconds once. Twice would slow a short recording down markedly."""

    def restart(self, noise_power: Floats | None, ahead: Floats | None = None) -> None:
        super().restart(noise_power)


def denoised(
    stream: Iterable[Floats], method: Method | str, rate: int, channels: int, *, apart: bool
) -> Iterator[Floats]:
    """Each channel with gains of its own if `apart`, and otherwise all with the same."""
    groups = channels if apart else 1
    enhancers = [
        LookAhead(_Unrehearsed(find_method(method), rate, channels // groups))
        for _ in range(groups)
    ]
    with ThreadPoolExecutor(min(groups, usable_cores())) as pool:
        for block in stream:
            parts = pool.map(LookAhead.process, enhancers, np.split(block.T, groups, axis=1))
            yield np.concatenate([part.T for part in parts])
        yield np.concatenate([part.T for part in pool.map(LookAhead.flush, enhancers)])
