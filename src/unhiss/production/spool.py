"""Sound that waits on disk for a second pass."""

import tempfile
from pathlib import Path

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.paths import os_errors

_MOST_IN_MEMORY = 1 << 22  # bytes


class Spool:
    """`add` it all. Then slice it, or use it as a processor, which gives it in place of its input.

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

    def __len__(self) -> int:
        return self._added

    def __getitem__(self, part: slice) -> Floats:
        with os_errors(self._folder, "written"):  # a seek writes what was buffered
            self._file.seek(4 * self._channels * part.start)
            data = self._file.read(4 * self._channels * (part.stop - part.start))
        return np.frombuffer(data, np.float32).reshape(-1, self._channels)

    def process(self, block: Floats) -> Floats:
        self._given += len(block)
        return self[self._given - len(block) : self._given]

    def flush(self) -> Floats:
        return self[0:0]

    def close(self) -> None:
        self._file.close()


def excerpts(length: int, size: int, count: int) -> list[slice]:
    """At most `count` stretches of `size`, evenly spread, each at a multiple of `size`."""
    return [slice(at, at + size) for at in range(0, length, size * (length // (size * count) + 1))]
