"""Trawicki and Johnson 2014: the weighted Euclidean and cosh estimators under a Chi prior."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from matplotlib.figure import Figure as Canvas
from pandas import DataFrame

from unhiss.errors import SettingError
from unhiss.pages.figures import COLOURS
from unhiss.studies.comparison import Comparison
from unhiss.studies.plots import curve, digits, legend
from unhiss.studies.report import Cell, Figure, Report, Section, Table
from unhiss.studies.scores import Scores, decibels, mean
from unhiss.studies.study import Job
from unhiss.studies.trawicki2014.claims import claims
from unhiss.studies.trawicki2014.sweeps import (
    ESTIMATORS,
    INSTANT_DB,
    MEASURES,
    PRIORS_DB,
    RAYLEIGH,
    Sweep,
)

_TABLES_ONLY = {
    one.method(weight) for one in ESTIMATORS for weight in one.weights if weight != one.recommended
}


@dataclass(frozen=True, kw_only=True)
class Trawicki2014(Comparison):
    """The methods and data are in study.toml. The further weights run in `table_noises` alone."""

    demonstration: ClassVar[Mapping[str, Any]] = {
        "speech": ("telephone",),
        "clips": 4,
        "noisy": None,
        "noises": ("noise",),
        "table_noises": ("babble",),
    }

    table_noises: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        for estimator in ESTIMATORS:
            for weight in (None, *estimator.weights):
                Sweep(self.variants, estimator, weight)
        if not set(MEASURES) <= set(self.measures):
            raise SettingError(f"measures must include {', '.join(MEASURES)}")

    def jobs(self, data: Path) -> list[Job]:
        trials = self.trials(data)
        tabled = self._tabled(trial.mixture.noise for trial in trials)
        return [
            trial
            for trial in trials
            if trial.variant.name not in _TABLES_ONLY or trial.mixture.noise in tabled
        ]

    def _tabled(self, noises: Iterable[str]) -> list[str]:
        """Those of `table_noises` that the data has. A part of NOIZEUS may have only others."""
        found = list(dict.fromkeys(noises))
        if not self.table_noises or set(self.table_noises) - {*found, *self.noises}:
            raise SettingError("table_noises must name one or more of the noises")
        return [noise for noise in self.table_noises if noise in found] or found

    def report(self, rows: DataFrame, data: Path) -> Report:
        scores = Scores(rows)
        tabled = self._tabled(scores.noises)
        sweeps = [Sweep(self.variants, estimator) for estimator in ESTIMATORS]
        weights = [[Sweep(self.variants, one, p) for p in one.weights] for one in ESTIMATORS]
        numbered = enumerate(itertools.chain(*weights), 1)
        sections = [Section("Gain curves", [_gain_curves(number, one) for number, one in numbered])]
        for index, (key, title) in enumerate(MEASURES.items()):
            # The clamped measure repeats the figures and tables of the first.
            first, mark = (2 * index, "") if key != "segsnr" else (0, "b")
            figures = [
                _by_shape(f"{number}{mark}", scores, sweep, key)
                for number, sweep in enumerate(sweeps, 7 + first)
            ]
            tables = [
                _by_weight(f"{number}{mark}", scores, estimator, key, tabled)
                for number, estimator in enumerate(weights, 1 + first)
            ]
            sections.append(Section(title, [self._about(key), *figures, *tables]))
        return Report(sections, claims(scores, self.variants, tabled), scores.facts())

    def _about(self, measure: str) -> str:
        return {
            "segsnr_unclamped": "The rise in dB, with no limit on a frame's SNR. Removing more of"
            " the noise in pauses then always counts.",
            "pesq_raw": "The rise in the raw narrowband score. A shape of 1 is Rayleigh's prior.",
            "snr_loss": f"The fall in SNR loss, with a limit of ±{self.snr_loss_limit_db:g} dB.",
            "segsnr": "The rise in dB, with each frame held to −10…35 dB, as is usual.",
        }[measure]


def _gain_curves(number: int, sweep: Sweep) -> Figure:
    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(1, len(PRIORS_DB), sharey=True)
        for axes, prior, gains in zip(panels, PRIORS_DB, sweep.gains_db(), strict=True):
            axes.plot(INSTANT_DB, gains.T, label=[f"a = {shape:g}" for shape in sweep.shapes])
            axes.set(title=f"ξ = {decibels(prior)}", xlabel="γ − 1 (dB)")
        panels[0].set(ylabel="Gain (dB)")
        legend(canvas, len(sweep.shapes))

    return Figure(f"figure-{number}", f"Figure {number}. {sweep.name}.", draw, height=2.8)


def _by_shape(number: str, scores: Scores, sweep: Sweep, measure: str) -> Figure:
    def draw(canvas: Canvas) -> None:
        improvements = [sweep.improvement(scores, measure, shape) for shape in sweep.shapes]
        panels = canvas.subplots(1, len(scores.snrs), sharey=True, squeeze=False)[0]
        for axes, snr in zip(panels, scores.snrs, strict=True):
            for index, noise in enumerate(scores.noises):
                means = [mean(values, noise, snr) for values in improvements]
                curve(axes, sweep.shapes, means, noise, index, band=False)
            overall = [mean(values, snr=snr) for values in improvements]
            middles, margins = [one.mean for one in overall], [one.margin for one in overall]
            axes.errorbar(
                sweep.shapes,
                middles,
                margins,
                color=COLOURS["ink"],
                lw=2,
                capsize=3,
                label="all noises",
            )
            axes.set(title=f"Input SNR {decibels(snr)}", xlabel="Shape a")
        panels[0].set(ylabel="Improvement")
        legend(canvas, 5)

    caption = f"Figure {number}. {MEASURES[measure]}: improvement by {sweep.name}."
    return Figure(f"figure-{number}", caption, draw, height=3.9)


def _by_weight(
    number: str, scores: Scores, sweeps: Sequence[Sweep], measure: str, noises: Sequence[str]
) -> Table:
    rows: list[list[Cell]] = []
    for noise, sweep in itertools.product(noises, sweeps):
        shape = sweep.best(scores, measure, noise=noise)
        best, rayleigh = (sweep.improvement(scores, measure, a) for a in (shape, RAYLEIGH))
        means = [mean(best, noise, snr) for snr in (*scores.snrs, None)]
        rows.append([f"{noise}: {sweep.name}", f"{shape:g}", *means, mean(rayleigh, noise)])
    return Table(
        f"Table {number}. {MEASURES[measure]}: improvement at the best shape for each weight.",
        ["Noise and weight", "Best a", *map(decibels, scores.snrs), "Mean", "Rayleigh"],
        rows,
        digits(measure),
    )
