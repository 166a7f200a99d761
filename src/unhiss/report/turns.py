"""The chart of who spoke when, in per cent of its width."""

from collections.abc import Sequence
from dataclasses import dataclass

from unhiss.report import charts
from unhiss.separation.turns import Turn


@dataclass(frozen=True)
class Row:
    """One talker: an SVG `path` with a bar for each turn, and how long those are in all."""

    path: str
    seconds: float


@dataclass(frozen=True)
class TurnChart:
    rows: list[Row]
    times: charts.Ticks


def turn_chart(turns: Sequence[Turn], talkers: int, seconds: float) -> TurnChart:
    def row(own: list[Turn]) -> Row:
        edges = ((100 * turn.start / seconds, 100 * turn.stop / seconds) for turn in own)
        path = "".join(f"M{left:.3f} 0H{right:.3f}V1H{left:.3f}z" for left, right in edges)
        return Row(path, sum(turn.stop - turn.start for turn in own))

    rows = [row([turn for turn in turns if turn.talker == talker]) for talker in range(talkers)]
    return TurnChart(rows, charts.time_ticks(0, seconds))
