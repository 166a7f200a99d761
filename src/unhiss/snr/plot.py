"""A picture of the levels and the SNR over time."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unhiss.errors import FileError, import_extra
from unhiss.side_outputs import side_output
from unhiss.snr.estimate import SnrEstimate, Timeline

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_MOST_POINTS = 600
_SHOWN_DB = 20  # of speech under the noise; less than that is a pause


def check_plot(path: Path) -> None:
    """Refuse now what `save_plot` would refuse after the work is done."""
    import_extra("matplotlib", "plot")
    if path.suffix[1:].lower() not in _FORMATS:
        raise FileError(f"{path}: a plot's name must end in .{', .'.join(_FORMATS)}")


def save_plot(path: Path, estimate: SnrEstimate, title: str, *, overwrite: bool = False) -> None:
    check_plot(path)
    from unhiss.pages.figures import styled_figure

    with styled_figure(8, 4.6) as figure, side_output(path, overwrite=overwrite) as partial:
        draw_timeline(figure, estimate, title)
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=144)


def draw_timeline(figure: "Figure", estimate: SnrEstimate, title: str) -> None:
    """Draw an estimate of the method `auto` on an empty figure."""
    assert estimate.timeline is not None
    seconds, speech, noise = _coarser(estimate.timeline)
    unit, size = ("minutes", 60) if estimate.seconds > 300 else ("seconds", 1)
    time, marker = seconds / size, "o" if len(seconds) < 80 else ""
    speech = np.where(speech < noise - _SHOWN_DB, np.nan, speech)

    levels, ratio = figure.subplots(2, sharex=True)
    levels.plot(time, speech, marker=marker, label="Speech")
    levels.plot(time, noise, marker=marker, label="Noise")
    levels.set(title=title, ylabel="Level (dBFS)")
    ratio.plot(time, speech - noise, marker=marker, color="C2", label="SNR")
    whole = f"Whole recording: {estimate.db:.1f} dB ({estimate.low:.1f} to {estimate.high:.1f})"
    ratio.axhspan(estimate.low, estimate.high, color="C2", alpha=0.15, linewidth=0, label=whole)
    ratio.axhline(estimate.db, color="C2", linewidth=1, linestyle="--")
    ratio.set(xlabel=f"Time ({unit})", ylabel="SNR (dB)", xlim=(0, estimate.seconds / size))
    figure.legend(loc="outside lower center", ncols=4)


def _coarser(timeline: Timeline) -> Timeline:
    """At most a point for every few pixels, and a break in the line at each silence."""
    starts = np.arange(0, len(timeline.seconds), -(-len(timeline.seconds) // _MOST_POINTS))
    rows = [timeline.seconds, *(10 ** (level / 10) for level in timeline[1:])]
    means = np.add.reduceat(rows, starts, axis=1) / np.diff(starts, append=len(rows[0]))
    means[1:] = 10 * np.log10(means[1:])
    steps = np.diff(means[0])
    gaps = np.flatnonzero(steps > 2 * np.median(steps if len(steps) else 0)) + 1
    return Timeline(*np.insert(means, gaps, np.nan, axis=1))
