"""Most recordings have no hum, and pass without being cut into pieces or copied."""

import numpy as np

from unhiss.dsp.pairing import SampleQueue
from unhiss.dsp.processors import Processor
from unhiss.dsp.samples import Floats
from unhiss.production.hum.search import PROBE_SECONDS, find_hum

_STRIDE_PROBES = 3  # one in this many stretches is looked at
_LOOKS_AHEAD = 2  # since speech may hide hum from a look


class Bypass:
    """Sends one channel through `remover`, from a little before hum is first seen."""

    def __init__(self, remover: Processor, rate: int) -> None:
        self._remover, self._rate, self._is_engaged = remover, rate, False
        self._size = round(PROBE_SECONDS * rate)
        self._stride = _STRIDE_PROBES * self._size
        self.latency = remover.latency + 2 * (_LOOKS_AHEAD + 1) * self._stride
        self._held, self._unseen = SampleQueue(1), SampleQueue(1)
        self._seen = self._given = 0
        self._last = np.zeros((0, 1), np.float32)  # the stretch that was seen last

    def process(self, block: Floats) -> Floats:
        if self._is_engaged:
            return self._remover.process(block)
        self._held.add(block)
        self._unseen.add(block)
        while len(self._unseen) >= self._size:
            self._last = self._unseen.take(self._size)
            if self._seen % self._stride == 0 and self._hums():
                return self._engage()
            self._seen += self._size
        # As much as came in if it can, so that blocks of one size go out as they are.
        if len(block) <= (clear := self._clear()):
            return self._give(len(block))
        return self._give(clear if clear > 2 * self._stride else 0)

    def flush(self) -> Floats:
        if self._is_engaged:
            return self._remover.flush()
        # A short recording has had few looks, and the remover takes more.
        if self._seen <= self._stride or self._hums():
            return np.concatenate([self._engage(), self._remover.flush()])
        return self._give(len(self._held))

    def _hums(self) -> bool:
        return find_hum(self._last[:, 0], self._rate) is not None

    def _clear(self) -> int:
        """The samples held that are far enough behind the looks."""
        return max(self._seen - _LOOKS_AHEAD * self._stride - self._given, 0)

    def _give(self, count: int) -> Floats:
        self._given += count
        return self._held.take(count)

    def _engage(self) -> Floats:
        self._is_engaged, self._unseen, clear = True, SampleQueue(1), self._give(self._clear())
        return np.concatenate([clear, self._remover.process(self._give(len(self._held)))])
