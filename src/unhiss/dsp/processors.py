"""One protocol for whatever works on a stream of sound, and the ways to compose it."""

import itertools
import operator
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np

from unhiss.dsp.samples import Floats

_BLOCK_SAMPLES = 1 << 18


class Filter(Protocol):
    """Works on float32 `(samples, channels)`. It may hold samples back, but returns them all."""

    def process(self, block: Floats, /) -> Floats: ...
    def flush(self) -> Floats: ...


class Processor(Filter, Protocol):
    """Turns a stream of `(samples, channels)` into another. Block sizes never change the result.

    The output has no delay, but its end trails the input's until `flush`, which ends the stream.
    """

    latency: int
    """The most samples that it trails by."""


class Chain:
    """One after another."""

    def __init__(self, *processors: Processor) -> None:
        self._processors = processors
        self.latency = sum(processor.latency for processor in processors)

    def process(self, block: Floats) -> Floats:
        for processor in self._processors:
            block = processor.process(block)
        return block

    def flush(self) -> Floats:
        rest = self._processors[0].flush()
        for processor in self._processors[1:]:
            rest = _end_to_end([processor.process(rest), processor.flush()])
        return rest


class Untouched:
    latency = 0

    def __init__(self, channels: int) -> None:
        self._channels = channels

    def process(self, block: Floats) -> Floats:
        return block

    def flush(self) -> Floats:
        return np.zeros((0, self._channels), np.float32)


class PerChannel:
    """One for each channel, on up to `jobs` threads."""

    def __init__(self, processors: Sequence[Processor], jobs: int = 1) -> None:
        self._processors = processors
        self.latency = max(processor.latency for processor in processors)
        threads = min(jobs, len(processors))
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map
        self._early: list[Floats] = []  # what some channels have finished before the others

    def process(self, block: Floats) -> Floats:
        def process(channel: int) -> Floats:
            return self._processors[channel].process(block[:, channel : channel + 1])

        return self._side_by_side([*self._map(process, range(len(self._processors)))])

    def flush(self) -> Floats:
        return self._side_by_side([*self._map(lambda p: p.flush(), self._processors)])

    def _side_by_side(self, outputs: list[Floats]) -> Floats:
        if self._early:
            outputs = [np.concatenate(pair) for pair in zip(self._early, outputs, strict=True)]
        count = min(map(len, outputs))
        is_even = count == max(map(len, outputs))
        self._early = [] if is_even else [output[count:] for output in outputs]
        return np.concatenate([output[:count] for output in outputs], axis=1)


class Cuts(NamedTuple):
    """In samples. Each is a whole number of the processor's hops."""

    length: int
    run_in: int  # heard before a piece, so that the processor has settled
    run_out: int  # heard after it
    fade: int  # of the run-out, in which a piece gives way to the next


class Segmented:
    """Cuts a recording at fixed places, and runs a new processor on each piece, side by side.

    This gives a backward pass its future, and one file every core. `start` makes a processor
    that gives a row for every `step` samples. The result never depends on `jobs`. Blocks are
    kept and not copied, so leave them as they are.
    """

    def __init__(
        self, start: Callable[[], Processor], cuts: Cuts, channels: int, jobs: int, step: int = 1
    ) -> None:
        self._cuts, self._step = cuts, step
        self._start, self._next = start, start()
        self._ahead = jobs if jobs > 1 else 0  # pieces that run while the next is gathered
        self.latency = (self._ahead + 1) * cuts.length + cuts.run_out
        self._pool = ThreadPoolExecutor(jobs)  # its threads start on demand, and end with it
        self._held = [np.zeros((0, channels), np.float32)]
        self._nothing = self._fading = self._next.process(self._held[0])
        self._count = self._run_in = 0
        self._running: deque[Callable[[], Floats]] = deque()

    def process(self, block: Floats) -> Floats:
        self._held.append(block)
        self._count += len(block)
        length, run_in, run_out, fade = self._cuts
        finished = []
        while self._count > (cut := self._run_in + length) + run_out:
            self._submit(_between(self._held, 0, cut + run_out), (cut + fade) // self._step)
            self._held = _between(self._held, cut - run_in, self._count)
            self._count, self._run_in = self._count - (cut - run_in), run_in
            if len(self._running) > self._ahead:
                finished.append(self._finish_oldest(fade // self._step))
        return _end_to_end(finished or [self._nothing])

    def flush(self) -> Floats:
        self._submit(self._held, None)
        fades = [self._cuts.fade // self._step] * (len(self._running) - 1)
        return _end_to_end([self._finish_oldest(fade) for fade in [*fades, 0]])

    def _submit(self, blocks: list[Floats], stop: int | None) -> None:
        processor, first = self._next, self._run_in // self._step
        if stop is not None:
            self._next = self._start()

        def work() -> Floats:
            return _run(processor, blocks)[first:stop]

        is_alone = stop is None and not self._running
        self._running.append(
            self._pool.submit(work).result if self._ahead and not is_alone else work
        )

    def _finish_oldest(self, fade: int) -> Floats:
        rows, count = self._running.popleft()(), len(self._fading)
        rise = (np.arange(count, dtype=np.float32) + 0.5) / np.float32(max(count, 1))
        rows[:count] = self._fading + (rise * (rows[:count] - self._fading).T).T
        self._fading = rows[len(rows) - fade :].copy()
        return rows[: len(rows) - fade]


class Gathered:
    """For a piece of `Segmented`: holds it all, then gives `work` of it: `outputs` channels."""

    latency = 0  # `Segmented` counts it

    def __init__(self, work: Callable[[Floats], Floats], outputs: int) -> None:
        self._work, self._nothing = work, np.zeros((0, outputs), np.float32)
        self._held: list[Floats] = []

    def process(self, block: Floats) -> Floats:
        self._held.append(block)
        return self._nothing

    def flush(self) -> Floats:
        samples = np.concatenate(self._held)
        self._held.clear()
        return self._work(samples)


def in_pieces(
    repair: Callable[[Floats], None], seconds: Sequence[float], rate: int, channels: int, jobs: int
) -> Processor:
    """Has `repair` change each channel of each piece in place. `seconds` are those of `Cuts`."""

    def work(samples: Floats) -> Floats:
        for channel in samples.T:
            repair(channel)
        return samples

    cuts = Cuts(*(round(each * rate) for each in seconds))
    return Segmented(lambda: Gathered(work, channels), cuts, channels, jobs)


def run_whole(processor: Processor, samples: Floats) -> Floats:
    """All of `samples` through a new processor."""
    starts = range(0, len(samples), _BLOCK_SAMPLES)
    return _run(processor, [samples[start : start + _BLOCK_SAMPLES] for start in starts])


def _run(processor: Processor, blocks: list[Floats]) -> Floats:
    """Sound goes straight into place: to touch fresh memory twice takes a quarter as long as a
    classical method does."""
    outputs = itertools.chain(map(processor.process, blocks), map(operator.call, [processor.flush]))
    first = next(outputs)
    if first.ndim > 2:  # findings
        return np.concatenate([first, *outputs])
    whole, done = np.empty((sum(map(len, blocks)), first.shape[1]), np.float32), 0
    for output in itertools.chain([first], outputs):
        if len(output) == len(whole):
            return output
        whole[done : done + len(output)] = output
        done += len(output)
    return whole


def _between(blocks: list[Floats], start: int, stop: int) -> list[Floats]:
    """The parts of `blocks` from one sample to another."""
    offsets = itertools.accumulate(map(len, blocks), initial=0)
    parts = (
        b[max(start - at, 0) : max(stop - at, 0)] for b, at in zip(blocks, offsets, strict=False)
    )
    return [part for part in parts if len(part)]


def _end_to_end(blocks: list[Floats]) -> Floats:
    filled = [block for block in blocks if len(block)] or blocks[:1]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)
