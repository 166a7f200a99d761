"""What a report keeps of a recording as it streams past, however long it is."""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from unhiss import audio
from unhiss.dsp.samples import Floats
from unhiss.production.audit import Audit, Audited, loss_risk, speech_and_noise
from unhiss.report import choosing
from unhiss.report.choosing import PASSAGE_SECONDS, Highest, Passage

Powers = NDArray[np.float64]

MAX_PASSAGES = 6
_CELLS_PER_SECOND = 10
_MAX_CELLS = 2**16
_MAX_RATE = 48_000
_CLEAR_LEAD = 1.25  # with less, the passages would drift to wherever the noise is least


@dataclass(frozen=True)
class Trend:
    """The power of the wanted sound and of all else, `(results, times)`, at `times` in seconds."""

    times: Powers
    wanted: Powers
    unwanted: Powers


@dataclass(frozen=True)
class Surveyed:
    """One passage, if it is the whole recording. `power` is `(1 + results, cells)`."""

    passages: list[Passage]
    power: Powers
    is_whole: bool
    trend: Trend | None = None
    audited: Audited | None = None


class Survey:
    """A few passages to hear, and the power of evenly spaced cells of time.

    Whenever either list is full, it is halved and covers twice the time from then on.
    The results are as many `talkers`, or one enhanced sound, which the caller also gives `audit`.
    """

    def __init__(
        self,
        rate: int,
        channels: int,
        *,
        audit: Audit | None = None,
        talkers: int = 0,
        passages: int = MAX_PASSAGES,
    ) -> None:
        self.rate, self.passage_rate = rate, min(rate, _MAX_RATE)
        self.channels, self.talkers, self.samples = channels, talkers, 0
        self.keep, self._audit = audit.keep if audit else (), audit
        self._drowned = Highest(attrgetter("loss_risk"), min(passages, 2))
        self._most_removed = Highest(attrgetter("removed"), min(passages, 2))
        self._surveyed: Surveyed | None = None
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
        for start in range(0, len(original), size):
            sounds = np.stack([sound[start : start + size] for sound in (original, *results)])
            self._held.append(sounds if self.channels <= 2 else sounds.mean(2, keepdims=True))
            self.samples += sounds.shape[1]
            if self.samples - self._taken >= size:
                self._take(size)

    def finish(self) -> Surveyed:
        """It then lets go of all else, and so is light to send between processes."""
        if not self._surveyed:
            self._surveyed = self._find()
            self._best_in_span, self._cells, self._held, self._audit = {}, [], [], None
            self._drowned.passages = self._most_removed.passages = []
        return self._surveyed

    def _find(self) -> Surveyed:
        if self.samples > self._taken:
            self._take(self.samples - self._taken)
        passages = [each for each in self._best_in_span.values() if each.sounds.size]
        if self.is_whole and passages:
            passages = [Passage(0, np.concatenate([each.sounds for each in passages], axis=1))]
        elif len(passages) > 1 and self.seconds - passages[-1].start < PASSAGE_SECONDS:
            passages.pop()
        power, rest = np.concatenate(self._cells, axis=2) if passages else np.zeros((2, 2, 0))
        if not self._audit:
            times = (np.arange(power.shape[1]) * self._cell_stride + 0.5) / _CELLS_PER_SECOND
            passages = passages if self.is_whole else choosing.of_talkers(passages)
            return Surveyed(passages, power, self.is_whole, Trend(times, power[1:], rest[1:]))
        audited, trend = self._audit.finish(), None
        if not self.is_whole:
            worst = self._drowned.passages, self._most_removed.passages
            passages = choosing.worst_first(*worst, passages, audited.lost, self.keep, self._room)
        if audited.snr_before_db is not None:
            speech, noise, _ = speech_and_noise(self._audit.cells())
            times = (np.arange(len(speech)) + 0.5) * self._audit.cell_seconds
            trend = Trend(times, speech[None], noise[None])
        return Surveyed(passages, power, self.is_whole, trend, audited)

    def _take(self, count: int) -> None:
        held = np.concatenate(self._held, axis=1)
        sounds, self._held = held[:, :count], [held[:, count:].copy()]
        cells = _cell_powers(sounds, self.rate)
        self._keep_cells(cells)
        # A low power of the level rewards talking for long, not loudly; the least, every talker.
        activity = float((cells[0, 1:] ** 0.25).sum(axis=1).min())
        passage = Passage(self._taken / self.rate, self._to_keep(sounds), activity)
        if self._audit and count >= self.rate:
            score = loss_risk(sounds[0], sounds[1], self.rate)
            passage = replace(passage, removed=float(cells[1, 1].sum()), loss_risk=score)
            self._drowned.offer(passage)
            self._most_removed.offer(passage)
        self._keep_if_best(passage)
        self._taken += count

    def _to_keep(self, sounds: Floats) -> Floats:
        if self.rate == self.passage_rate:
            return sounds.copy()  # or it would hold on to the sound after it
        return np.stack([audio.resample(s, self.rate, self.passage_rate) for s in sounds])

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
