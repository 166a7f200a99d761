"""Sound that waits on disk for a second pass."""

import tempfile
from pathlib import Path

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.paths import os_errors

_MOST_IN_MEMORY = 1 << 22  # bytes


class Spool:
    """`add` it all, and then use it as a processor, which gives that in place of its input.

    Its file has no name, so it is private, and even a kill leaves nothing behind.
    """

    latency = 0

    def __init__(self, channels: int, folder: Path) -> None:
        self._channels, self._folder, self._added, self._given = channels, folder, 0, 0
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY, dir=str(folder))  # noqa: SIM115

    def add(self, block: Floats) -> None:
        with os_errors(self._folder, "written"):
            self._file.write(block.tobytes())
        self._added += len(block)

    def excerpts(self, count: int, size: int) -> Floats:
        """Evenly spread stretches of `size` samples, end to end."""
        step = max(self._added // count, size)
        return np.concatenate([self._read(at, size) for at in range(0, self._added + 1, step)])

    def process(self, block: Floats) -> Floats:
        self._given += len(block)
        return self._read(self._given - len(block), len(block))

    def flush(self) -> Floats:
        return self._read(self._added, 0)

    def close(self) -> None:
        self._file.close()

    def _read(self, start: int, count: int) -> Floats:
        with os_errors(self._folder, "written"):  # a seek writes what was buffered
            self._file.seek(4 * self._channels * start)
            data = self._file.read(4 * self._channels * count)
        return np.frombuffer(data, np.float32).reshape(-1, self._channels)
