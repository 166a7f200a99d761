"""Which passages of a long recording a report shows, and why."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from unhiss.dsp.samples import Floats
from unhiss.production.keeping import Stretches

PASSAGE_SECONDS = 10
LOST = "Speech may have been lost here"
MOST_REMOVED = "The most was removed here"
_MUCH_REMOVED = "Much was removed here too"
_ORDINARY = "Ordinary speech, to compare"
_KEPT = "Kept as it was, in whole or in part"
_TALKERS = "The most from every talker in this part"
_MUCH = 0.25  # of the most


@dataclass(frozen=True)
class Passage:
    """`sounds` is `(1 + results, samples, channels)`, with the original first."""

    start: float
    sounds: Floats
    activity: float = 0.0
    removed: float = 0.0  # power
    loss_risk: float = 0.0  # the power of its most lasting noise, in the voice's band
    reason: str = ""


class Highest:
    """The few passages with the highest score, none next to another."""

    def __init__(self, score: Callable[[Passage], float], count: int) -> None:
        self._score, self._count = score, count
        self.passages: list[Passage] = []

    def offer(self, newest: Passage) -> None:
        chosen: list[Passage] = []
        for passage in sorted([*self.passages, newest], key=self._score, reverse=True):
            if all(abs(passage.start - other.start) > 1.5 * PASSAGE_SECONDS for other in chosen):
                chosen.append(passage)
        self.passages = [each for each in chosen[: self._count] if self._score(each) > 0]


def of_talkers(spread: Iterable[Passage]) -> list[Passage]:
    return [replace(passage, reason=_TALKERS) for passage in spread]


def worst_first(
    drowned: list[Passage],
    most_removed: list[Passage],
    spread: list[Passage],
    lost: Stretches,
    kept: Stretches,
    count: int,
) -> list[Passage]:
    def meets(passage: Passage, stretches: Stretches) -> bool:
        start, stop = passage.start, passage.start + PASSAGE_SECONDS
        return any(begins < stop and ends > start for begins, ends in stretches)

    much = [each for each in most_removed[1:] if each.removed > _MUCH * most_removed[0].removed]
    wanted = [
        *((each, LOST) for each in [*drowned, *most_removed] if meets(each, lost)),
        *((each, MOST_REMOVED) for each in most_removed[:1]),
        *((each, _MUCH_REMOVED) for each in much),
        *((each, _ORDINARY) for each in spread if not meets(each, lost + kept)),
        *((each, _KEPT) for each in spread[:1] if meets(each, kept)),
    ]
    chosen: dict[float, Passage] = {}
    for passage, reason in wanted:
        if passage.start not in chosen:
            chosen[passage.start] = replace(passage, reason=reason)
        elif reason == MOST_REMOVED:
            chosen[passage.start] = replace(passage, reason=f"{LOST}, and the most was removed")
    return list(chosen.values())[:count]
