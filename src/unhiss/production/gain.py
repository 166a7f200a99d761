"""A gain that was planned for the whole recording."""

import numpy as np

from unhiss.dsp.samples import Floats


class Gain:
    """Goes in a straight line from each of `gains` to the next, over `cell` samples."""

    latency = 0

    def __init__(self, gains: Floats, cell: int, channels: int) -> None:
        self._gains, self._channels, self._position = gains, channels, 0
        self._along = np.arange(cell, dtype=np.float32) / np.float32(cell)

    def process(self, block: Floats) -> Floats:
        if not len(block):
            return block
        first, skip = divmod(self._position, len(self._along))
        self._position += len(block)
        cells = np.arange(first, self._position // len(self._along) + 2)
        knots = self._gains.take(cells, mode="clip")[:, None]
        gain = (knots[:-1] + np.diff(knots, axis=0) * self._along).reshape(-1, 1)
        return block * gain[skip : skip + len(block)]

    def flush(self) -> Floats:
        return np.zeros((0, self._channels), np.float32)
