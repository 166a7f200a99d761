"""Figures and tables that several studies draw."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from pandas import Series

from unhiss.measures import MEASURES
from unhiss.pages.figures import SERIES
from unhiss.studies.intervals import Estimate
from unhiss.studies.report import Figure, Table
from unhiss.studies.scores import decibels, mean

_MARKERS = "osD^vP"
_MOST_COLUMNS = 4


def curve(
    axes: Axes, x: Sequence[Any], estimates: Sequence[Estimate], label: str, index: int
) -> None:
    """The means as the line of series `index`, in a band that is their intervals."""
    means, margins = np.array([(one.mean, one.margin) for one in estimates]).T
    margins[np.isinf(margins)] = np.nan
    colour, marker = SERIES[index % len(SERIES)], _MARKERS[index % len(_MARKERS)]
    axes.plot(x, means, color=colour, marker=marker, markersize=3.5, label=label)
    if len(x) > 1:
        axes.fill_between(x, means - margins, means + margins, color=colour, alpha=0.12, lw=0)
    else:
        axes.errorbar(x, means, margins, color=colour, capsize=3)


def legend(canvas: Canvas, columns: int = 4) -> None:
    """One legend above all the panels, for the lines of the first."""
    handles, labels = canvas.axes[0].get_legend_handles_labels()
    canvas.legend(handles, labels, loc="outside upper left", ncols=columns)


def against_snr(name: str, caption: str, label: str, lines: Mapping[str, Series]) -> Figure:
    """A panel for each noise, with each of `lines` against the input SNR."""
    index = next(iter(lines.values())).index
    noises, snrs = list(index.unique("noise")), sorted(index.unique("input_snr"))
    rows = math.ceil(len(noises) / _MOST_COLUMNS)
    columns = math.ceil(len(noises) / rows)
    legend_columns = max(1, min(len(lines), 110 // (8 + max(map(len, lines)))))

    def draw(canvas: Canvas) -> None:
        for panel, noise in enumerate(noises):
            axes = canvas.add_subplot(rows, columns, panel + 1, title=noise, xticks=snrs)
            for number, (line, values) in enumerate(lines.items()):
                curve(axes, snrs, [mean(values, noise, snr) for snr in snrs], line, number)
            axes.set(xlabel="Input SNR (dB)", ylabel=None if panel % columns else label)
        legend(canvas, legend_columns)

    height = 2.9 * rows + 0.25 * math.ceil(len(lines) / legend_columns)
    return Figure(name, caption, draw, height=height)


def by_snr(
    caption: str, measure: str, rows: Mapping[str, Series], noise: str | None = None
) -> Table:
    """A row for each of `rows` and a column for each input SNR."""
    snrs = sorted(next(iter(rows.values())).index.unique("input_snr"))
    columns = [*snrs, None] if len(snrs) > 1 else [None]
    return Table(
        caption,
        ["Method", *("Mean" if snr is None else decibels(snr) for snr in columns)],
        [[name, *(mean(values, noise, snr) for snr in columns)] for name, values in rows.items()],
        digits=digits(measure),
        best="highest" if MEASURES[measure].higher_is_better else "lowest",
    )


def digits(measure: str) -> int:
    return 2 if MEASURES[measure].unit or measure == "wss" else 3
