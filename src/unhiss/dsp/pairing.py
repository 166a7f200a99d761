"""A processor's input, held back until it is in step with the output."""

from collections import deque
from collections.abc import Callable

from unhiss.dsp.processors import Processor
from unhiss.dsp.samples import Floats, concatenated


class SampleQueue:
    """A queue of `(samples, channels)`. Blocks are kept and not copied."""

    def __init__(self, channels: int) -> None:
        self._blocks: deque[Floats] = deque()
        self._channels, self._count = channels, 0

    def __len__(self) -> int:
        return self._count

    def add(self, block: Floats) -> None:
        if len(block):
            self._blocks.append(block)
            self._count += len(block)

    def take(self, count: int) -> Floats:
        self._count -= count
        parts = []
        while count:
            block = self._blocks.popleft()
            if len(block) > count:
                self._blocks.appendleft(block[count:])
            parts.append(block[:count])
            count -= len(parts[-1])
        return concatenated(parts, self._channels)


class Paired:
    """Gives `combine(input, output, position)` of a processor, with the two in step."""

    def __init__(
        self, processor: Processor, channels: int, combine: Callable[[Floats, Floats, int], Floats]
    ) -> None:
        self.latency = processor.latency
        self._processor, self._combine = processor, combine
        self._inputs, self._position = SampleQueue(channels), 0

    def process(self, block: Floats) -> Floats:
        self._inputs.add(block.copy())  # a live caller fills its buffer again
        return self._pair(self._processor.process(block))

    def flush(self) -> Floats:
        return self._pair(self._processor.flush())

    def _pair(self, output: Floats) -> Floats:
        if not len(output):
            return output
        position, self._position = self._position, self._position + len(output)
        return self._combine(self._inputs.take(len(output)), output, position)
