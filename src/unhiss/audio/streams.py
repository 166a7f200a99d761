"""Streams of `(samples, channels)` blocks: filtered, cut to size, side by side, or on threads."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from unhiss.dsp.processors import Filter
from unhiss.dsp.samples import Audio, Floats

Progress = Callable[[float, float | None], object]
"""Is given the seconds done and, if they are known, in all."""

BLOCK_SAMPLES = 2**15
_BLOCKS_AHEAD, _RESULTS_AHEAD = 8, 3


def filtered(blocks: Iterable[Floats], sound_filter: Filter) -> Iterator[Floats]:
    """All that the filter returns, less its empty blocks."""
    for block in blocks:
        if len(result := sound_filter.process(block)):
            yield result
    if len(result := sound_filter.flush()):
        yield result


def reported(
    blocks: Iterator[Floats], rate: int, seconds: float | None, progress: Progress | None
) -> Iterator[Floats]:
    """The same sound, with each block told to `progress` once it has been dealt with."""
    if not progress:
        yield from blocks
        return
    done = 0
    for block in blocks:
        for start in range(0, len(block), BLOCK_SAMPLES):
            yield (part := block[start : start + BLOCK_SAMPLES])
            done += len(part)
            progress(done / rate, seconds and max(seconds, done / rate))


class EvenBlocks:
    """Cuts a stream at multiples of `BLOCK_SAMPLES`, however it arrives."""

    def __init__(self) -> None:
        self._parts: list[Audio] = []
        self._count = 0

    def add(self, block: Audio) -> Iterator[Audio]:
        while len(block):
            part, block = np.split(block, [BLOCK_SAMPLES - self._count])
            self._count += len(part)
            if self._count < BLOCK_SAMPLES:
                self._parts.append(part.copy())  # the caller may use its array again
            else:
                self._parts.append(part)
                yield from self.rest()

    def rest(self) -> Iterator[Audio]:
        parts, self._parts, self._count = self._parts, [], 0
        if parts:
            yield np.concatenate(parts)


def even_blocks(blocks: Iterable[Floats]) -> Iterator[Floats]:
    even = EvenBlocks()
    for block in blocks:
        yield from even.add(block)
    yield from even.rest()


def silence(samples: int, channels: int) -> Iterator[Floats]:
    for start in range(0, samples, BLOCK_SAMPLES):
        yield np.zeros((min(BLOCK_SAMPLES, samples - start), channels), np.float32)


def side_by_side(streams: Sequence[Iterable[Floats]], channels: Sequence[int]) -> Iterator[Floats]:
    """The channels of all `streams` in one. Those that end sooner go on as silence."""
    edges = [0, *itertools.accumulate(channels)]
    nothing: Floats = np.zeros((0, 1), np.float32)
    for blocks in itertools.zip_longest(*map(even_blocks, streams), fillvalue=nothing):
        whole = np.zeros((max(map(len, blocks)), edges[-1]), np.float32)
        for block, (left, right) in zip(blocks, itertools.pairwise(edges), strict=True):
            whole[: len(block), left:right] = block
        yield whole


@contextmanager
def filtered_on_threads(
    blocks: Iterator[Floats], sound_filter: Filter
) -> Iterator[Iterator[Floats]]:
    """The same as `filtered`, with one thread for `blocks` and one for the filter."""
    reading, filtering = ThreadPoolExecutor(1, "read"), ThreadPoolExecutor(1, "filter")
    results = filtered(_ahead(blocks, reading, _BLOCKS_AHEAD), sound_filter)
    try:
        # A filter may write its next result over the last.
        yield _ahead((block.copy() for block in results), filtering, _RESULTS_AHEAD)
    finally:
        reading.shutdown(cancel_futures=True)  # first, which stops a filter that only takes
        filtering.shutdown(cancel_futures=True)


def _ahead(blocks: Iterator[Floats], thread: ThreadPoolExecutor, count: int) -> Iterator[Floats]:
    coming = deque(thread.submit(next, blocks, None) for _ in range(count))
    while (block := coming.popleft().result()) is not None:
        coming.append(thread.submit(next, blocks, None))
        yield block
