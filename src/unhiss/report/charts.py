"""The geometry of a report's charts, in per cent of their width and height."""

from dataclasses import dataclass

import numpy as np

from unhiss.production.times import clock
from unhiss.report.media import height_of
from unhiss.report.survey import Powers, Trend

Ticks = list[tuple[float, str]]

LOWEST_DB, HIGHEST_DB = -10, 50
_POINTS = 201
_TIME_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


@dataclass(frozen=True)
class Chart:
    """`lines` are SVG points, one set for each result."""

    lines: list[str]
    levels: Ticks
    times: Ticks


def snr_chart(trend: Trend | None, start: float, seconds: float) -> Chart:
    """The SNR under a triangular window that is a second wide, or a hundredth of the time."""
    if trend is None:
        return Chart([], [], time_ticks(start, seconds))
    across, width = np.linspace(0, 100, _POINTS), max(1, seconds / 100)
    snr_db = np.empty((len(trend.wanted), _POINTS))
    for point, time in enumerate(start + across / 100 * seconds):
        near = slice(*np.searchsorted(trend.times, [time - width, time + width]))
        weights = np.maximum(width - np.abs(trend.times[near] - time), 0)
        wanted, unwanted = trend.wanted[:, near] @ weights, trend.unwanted[:, near] @ weights
        snr_db[:, point] = np.where(wanted > 0, ratio_db(wanted, unwanted), LOWEST_DB)
    snr_db = np.clip(snr_db, LOWEST_DB, HIGHEST_DB)
    top = int(min(max(snr_db.max() // 10 * 10 + 10, 20), HIGHEST_DB))
    down = 100 * (top - snr_db) / (top - LOWEST_DB)
    levels = range(0, top + 1, 10 if top <= 30 else 20)
    return Chart(
        [" ".join(f"{x:g},{y:.1f}" for x, y in zip(across, ys, strict=True)) for ys in down],
        [(100 * (level - LOWEST_DB) / (top - LOWEST_DB), f"{level} dB") for level in levels],
        time_ticks(start, seconds),
    )


def ratio_db(power: Powers, reference: Powers) -> Powers:
    return 10 * np.log10((power + 1e-30) / (reference + 1e-30))


def frequency_ticks(rate: int) -> Ticks:
    choices = (500, 2000, 8000) if rate > 24_000 else (500, 2000, 5000)
    return [
        (100 * float(height_of(hertz, rate)), f"{hertz / 1000:g} kHz")
        for hertz in choices
        if hertz < 0.4 * rate
    ]


def time_ticks(start: float, seconds: float) -> Ticks:
    step = next((s for s in _TIME_STEPS if seconds / s <= 6), 3600 * (seconds // 18_000 + 1))
    times = np.arange(np.ceil(start / step), (start + 0.95 * seconds) / step) * step
    return [(100 * (t - start) / seconds, clock(t) if step >= 1 else f"{t:.1f} s") for t in times]
