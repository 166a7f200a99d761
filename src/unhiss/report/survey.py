"""What a report keeps of a recording as it streams past, however long it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unhiss import audio
from unhiss.dsp.samples import Floats
from unhiss.errors import AudioError
from unhiss.snr.estimate import SnrEstimate
from unhiss.snr.meter import SnrMeter

Powers = NDArray[np.float64]

MAX_PASSAGES = 6
PASSAGE_SECONDS = 10
_CELLS_PER_SECOND = 10
_MAX_CELLS = 2**16
_MAX_RATE = 48_000
_CLEAR_LEAD = 1.25  # with less, the passages would drift to wherever the noise is least


@dataclass(frozen=True)
class Passage:
    """`sounds` is `(1 + results, samples, channels)`, with the original first."""

    start: float
    sounds: Floats
    activity: float = 0.0


@dataclass(frozen=True)
class Trend:
    """The power of the wanted sound and of all else, `(results, times)`, at `times` in seconds."""

    times: Powers
    wanted: Powers
    unwanted: Powers


@dataclass(frozen=True)
class Findings:
    """One passage, if it is the whole recording. `power` is `(1 + results, cells)`."""

    passages: list[Passage]
    power: Powers
    trend: Trend | None = None
    snr: SnrEstimate | None = None


class Survey:
    """A few passages to hear, and the power of evenly spaced cells of time.

    Whenever either list is full, it is halved and covers twice the time from then on.
    The results are one enhanced sound, or as many `talkers`.
    """

    def __init__(
        self, rate: int, channels: int, *, talkers: int = 0, passages: int = MAX_PASSAGES
    ) -> None:
        self.rate, self.passage_rate = rate, min(rate, _MAX_RATE)
        self.channels, self.talkers, self.samples = channels, talkers, 0
        self._meter = None if talkers else SnrMeter(rate, channels)
        self._room, self._passages_per_span = passages, 1
        self._best_in_span: dict[int, Passage] = {}
        self._cells: list[Powers] = []
        self._cell_count, self._cell_stride = 0, 1
        self._held: list[Floats] = []
        self._taken = 0

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    @property
    def is_whole(self) -> bool:
        return self._passages_per_span == 1

    def add(self, original: Floats, *results: Floats) -> None:
        """The next `(samples, channels)` of the original, and the same of each result."""
        size = PASSAGE_SECONDS * self.rate
        if self._meter:
            self._meter.add(original)
        for start in range(0, len(original), size):
            sounds = np.stack([sound[start : start + size] for sound in (original, *results)])
            self._held.append(sounds if self.channels <= 2 else sounds.mean(2, keepdims=True))
            self.samples += sounds.shape[1]
            if self.samples - self._taken >= size:
                self._take(size)

    def finish(self) -> Findings:
        if self.samples > self._taken:
            self._take(self.samples - self._taken)
        passages = [each for each in self._best_in_span.values() if each.sounds.size]
        if self.is_whole and passages:
            passages = [Passage(0, np.concatenate([each.sounds for each in passages], axis=1))]
        elif len(passages) > 1 and self.seconds - passages[-1].start < PASSAGE_SECONDS:
            passages.pop()
        power, rest = np.concatenate(self._cells, axis=2) if passages else np.zeros((2, 2, 0))
        if not self._meter:
            times = (np.arange(power.shape[1]) * self._cell_stride + 0.5) / _CELLS_PER_SECOND
            return Findings(passages, power, Trend(times, power[1:], rest[1:]))
        try:
            snr = self._meter.finish()
        except AudioError:  # too short, or silent
            return Findings(passages, power)
        assert snr.timeline
        times, speech, noise = snr.timeline
        trend = Trend(times, 10 ** (speech[None] / 10), 10 ** (noise[None] / 10))
        return Findings(passages, power, trend, snr)

    def _take(self, count: int) -> None:
        held = np.concatenate(self._held, axis=1)
        sounds, self._held = held[:, :count], [held[:, count:].copy()]
        cells = _cell_powers(sounds, self.rate)
        self._keep_cells(cells)
        # A low power of the level rewards talking for long, not loudly; the least, every talker.
        activity = float((cells[0, 1:] ** 0.25).sum(axis=1).min())
        self._keep_if_best(Passage(self._taken / self.rate, sounds, activity))
        self._taken += count

    def _keep_cells(self, cells: Powers) -> None:
        first = -self._cell_count % self._cell_stride
        self._cells.append(cells[..., first :: self._cell_stride].copy())
        self._cell_count += cells.shape[2]
        if self._cell_count > _MAX_CELLS * self._cell_stride:
            self._cells = [np.concatenate(self._cells, axis=2)[..., ::2].copy()]
            self._cell_stride *= 2

    def _keep_if_best(self, newest: Passage) -> None:
        def span(passage: Passage) -> int:
            return round(passage.start / PASSAGE_SECONDS) // self._passages_per_span

        if span(newest) >= self._room:
            self._passages_per_span *= 2
        best: dict[int, Passage] = {}
        for passage in [*self._best_in_span.values(), newest]:
            rival = best.get(span(passage))
            if not rival or passage.activity > _CLEAR_LEAD * rival.activity:
                best[span(passage)] = passage
        if best[span(newest)] is newest and self.rate != self.passage_rate:
            sounds = [audio.resample(s, self.rate, self.passage_rate) for s in newest.sounds]
            best[span(newest)] = Passage(newest.start, np.stack(sounds), newest.activity)
        self._best_in_span = best


def _cell_powers(sounds: Floats, rate: int) -> Powers:
    """`(2, sounds, cells)`: the power of each sound, and of the original without it."""
    count = max(round(sounds.shape[1] * _CELLS_PER_SECOND / rate), 1)
    size = sounds.shape[1] // count
    planar = np.ascontiguousarray(sounds[:, : count * size].transpose(0, 2, 1))
    cells = planar.reshape(len(sounds), -1, count, size)
    cells = cells - cells.mean(axis=3, keepdims=True)  # a DC offset is neither speech nor noise
    parts = (cells, cells[0] - cells)
    return np.array([np.vecdot(part, part).mean(axis=1) / size for part in parts], np.float64)
