"""The page of a comparison: for each measure, the scores and the differences from a baseline."""

import functools
import itertools
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure as Canvas
from pandas import Series

from unhiss.measures import MEASURES
from unhiss.pages.figures import COLOURS
from unhiss.studies.plots import against_snr, by_snr, curve, digits
from unhiss.studies.report import Figure, Section, Table
from unhiss.studies.scores import Scores, axis_label, mean
from unhiss.studies.variants import Variant

_MOST_LINES = 10
_MOST_PANELS = 16


def overview(scores: Scores, variants: Sequence[Variant], baseline: str) -> list[Section]:
    return [
        Section("Summary", summary(scores, baseline)),
        *(
            Section(MEASURES[key].label, list(_details(scores, variants, baseline, key)))
            for key in scores.measures
        ),
    ]


def summary(scores: Scores, baseline: str) -> list[str | Table | Figure]:
    """Every method by every measure, over all the conditions."""
    others = [method for method in scores.methods if method != baseline]
    arrows = {key: "↑" if MEASURES[key].higher_is_better else "↓" for key in scores.measures}
    titles = {key: f"{axis_label(key)} {arrow}" for key, arrow in arrows.items()}

    def draw(keys: Sequence[str], canvas: Canvas) -> None:
        panels = canvas.subplots(1, len(keys), sharey=True, squeeze=False)[0]
        for axes, key in zip(panels, keys, strict=True):
            changes = [mean(scores.change(method, baseline, key)) for method in others]
            means, margins = [one.mean for one in changes], [one.margin for one in changes]
            axes.axvline(0, color=COLOURS["muted"], linewidth=0.8)
            axes.errorbar(means, range(len(others)), xerr=margins, fmt="o")
            axes.set_title(titles[key], fontsize="small")
            axes.locator_params("x", nbins=4)
        panels[0].set(yticks=range(len(others)), yticklabels=others, ylim=(len(others) - 0.5, -0.5))

    groups = [scores.measures[start : start + 3] for start in range(0, len(scores.measures), 3)]
    return [
        "The arrows point to better scores. A difference is taken on each mixture before it is"
        " averaged, so its interval is narrower than those of the scores: judge by it whether two"
        " methods differ. Each recording counts as one observation.",
        *(
            Figure(
                f"summary-{number}",
                f"Difference from {baseline}, over all conditions.",
                functools.partial(draw, keys),
                height=0.9 + 0.25 * len(others),
            )
            for number, keys in enumerate(groups, 1)
        ),
        Table(
            "Mean scores over all conditions.",
            ["Method", *titles.values()],
            [[one, *(mean(scores.of(one, key)) for key in titles)] for one in scores.methods],
            digits=3,
        ),
    ]


def _details(
    scores: Scores, variants: Sequence[Variant], baseline: str, measure: str
) -> Iterator[Table | Figure]:
    label = axis_label(measure)
    values = {method: scores.of(method, measure) for method in scores.methods}
    changes = {one: scores.change(one, baseline, measure) for one in values if one != baseline}
    if len(scores.snrs) > 1 and len(changes) <= _MOST_LINES and len(scores.noises) <= _MOST_PANELS:
        yield against_snr(measure, f"{label}: difference from {baseline}.", "Difference", changes)
    for number, (name, group) in enumerate(itertools.groupby(variants, lambda one: one.name)):
        sweep = [variant for variant in group if len(variant.swept) == 1]
        if len(sweep) > 1:
            lines = [scores.change(variant.label, baseline, measure) for variant in sweep]
            caption = f"{label} of {name}: difference from {baseline}, over all conditions."
            draw = functools.partial(_draw_sweep, sweep, lines)
            yield Figure(f"{measure}-sweep-{number}", caption, draw, height=2.8)
    yield by_snr(f"{label}.", measure, values)
    yield by_snr(f"{label}: difference from {baseline}.", measure, changes)
    if len(scores.noises) > 1:
        yield Table(
            f"{label}: difference from {baseline}, in each noise.",
            ["Method", *scores.noises],
            [
                [name, *(mean(one, noise) for noise in scores.noises)]
                for name, one in changes.items()
            ],
            digits(measure),
            "highest" if MEASURES[measure].higher_is_better else "lowest",
        )


def _draw_sweep(sweep: Sequence[Variant], changes: Sequence[Series], canvas: Canvas) -> None:
    settings = [variant.swept[0][1] for variant in sweep]
    if any(isinstance(setting, str) for setting in settings):
        settings = [str(setting) for setting in settings]
    points = sorted(zip(settings, map(mean, changes), strict=True), key=lambda point: point[0])
    axes = canvas.add_subplot(xlabel=sweep[0].swept[0][0], ylabel="Difference")
    curve(axes, [x for x, _ in points], [y for _, y in points], sweep[0].name, 0)
