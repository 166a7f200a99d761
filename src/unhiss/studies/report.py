"""What a study shows, apart from how the page sets it out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from matplotlib.figure import Figure as Canvas

from unhiss.studies.intervals import Estimate
from unhiss.studies.verdicts import Claim

Cell = str | float | Estimate | None


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it. `best` marks the highest or lowest of each column."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    digits: int = 2
    best: Literal["highest", "lowest"] | None = None

    def is_best(self, cell: Cell, column: int) -> bool:
        cells = [_number(row[column]) for row in self.rows]
        values = [value for value in cells if value is not None]
        if self.best is None or len(values) < 2:
            return False
        return _number(cell) == (max if self.best == "highest" else min)(values)


def _number(cell: Cell) -> float | None:
    if isinstance(cell, Estimate):
        return cell.mean
    return None if isinstance(cell, str) else cell


@dataclass(frozen=True)
class Figure:
    """`draw` fills an empty Matplotlib figure. It is also saved, as figures/NAME.png."""

    name: str
    caption: str
    draw: Callable[[Canvas], object]
    width: float = 9.0
    height: float = 3.4


@dataclass(frozen=True)
class Section:
    """Text among the `parts` is a paragraph."""

    title: str
    parts: Sequence[str | Table | Figure]


@dataclass(frozen=True)
class Report:
    """`notices` and `facts` head the page. Each of `files` is given a path, to fill."""

    sections: Sequence[Section]
    claims: Sequence[Claim] = ()
    facts: Mapping[str, object] = field(default_factory=dict)
    files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)
    notices: Sequence[str] = ()
