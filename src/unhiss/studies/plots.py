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
_LEGEND_CHARACTERS = 110


def curve(
    axes: Axes,
    x: Sequence[Any],
    estimates: Sequence[Estimate],
    label: str,
    index: int,
    band: bool = True,
) -> None:
    """The means as the line of series `index`, in a band that is their intervals."""
    means, margins = np.array([(one.mean, one.margin) for one in estimates]).T
    margins[np.isinf(margins)] = np.nan
    colour, marker = SERIES[index % len(SERIES)], _MARKERS[index % len(_MARKERS)]
    axes.plot(x, means, color=colour, marker=marker, markersize=3.5, linewidth=1.5, label=label)
    if band and len(x) > 1:
        axes.fill_between(x, means - margins, means + margins, color=colour, alpha=0.12, lw=0)
    elif band:
        axes.errorbar(x, means, margins, color=colour, capsize=3)


def legend(canvas: Canvas, columns: int = 4) -> None:
    """One legend above all the panels, for the lines of the first."""
    handles, labels = canvas.axes[0].get_legend_handles_labels()
    canvas.legend(handles, labels, loc="outside upper left", ncols=columns)


def against_snr(
    name: str, caption: str, label: str, lines: Mapping[str, Series], reference: str | None = None
) -> Figure:
    """A panel for each noise, with each of `lines` against the input SNR.

    With a `reference` line, the intervals move to a second panel, of paired differences from it.
    """
    index = next(iter(lines.values())).index
    noises, snrs = list(index.unique("noise")), sorted(index.unique("input_snr"))
    layers = {label: lines}
    if reference:
        layers["Paired difference"] = {key: one - lines[reference] for key, one in lines.items()}
    columns = math.ceil(len(noises) / math.ceil(len(noises) / _MOST_COLUMNS))
    rows = math.ceil(len(noises) / columns) * len(layers)
    fits_one_row = sum(8 + len(line) for line in lines) <= _LEGEND_CHARACTERS
    widest = 8 + max(map(len, lines))
    legend_columns = len(lines) if fits_one_row else max(1, _LEGEND_CHARACTERS // widest)

    def draw(canvas: Canvas) -> None:
        for panel, noise in enumerate(noises):
            row, column = divmod(panel, columns)
            for layer, (quantity, layer_lines) in enumerate(layers.items()):
                is_last = layer == len(layers) - 1
                axes = canvas.add_subplot(
                    rows,
                    columns,
                    (row * len(layers) + layer) * columns + column + 1,
                    title="" if layer else noise,
                    xlabel="Input SNR (dB)" if is_last else "",
                    ylabel="" if column else quantity,
                    xticks=snrs,
                )
                for number, (line, values) in enumerate(layer_lines.items()):
                    means = [mean(values, noise, snr) for snr in snrs]
                    curve(axes, snrs, means, line, number, band=is_last)
        legend(canvas, legend_columns)

    height = 0.6 + 2.2 * rows + 0.25 * math.ceil(len(lines) / legend_columns)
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
