"""Parchami, Zhu, Champagne and Plourde 2015: masking and a generalised Gamma prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pandas import DataFrame

from unhiss.errors import SettingError
from unhiss.studies.comparison import Comparison
from unhiss.studies.overview import summary
from unhiss.studies.parchami2015 import claims as paper
from unhiss.studies.parchami2015.claims import MASKED, MASKED_GGD
from unhiss.studies.parchami2015.illustrations import Example, gain_by_beta, gain_by_shape
from unhiss.studies.plots import against_snr, by_snr
from unhiss.studies.report import Figure, Report, Section, Table
from unhiss.studies.scores import Scores, axis_label


@dataclass(frozen=True, kw_only=True)
class Parchami2015(Comparison):
    """The methods and data are in study.toml."""

    demonstration: ClassVar[Mapping[str, Any]] = {
        "speech": ("speech",),
        "clips": 3,
        "noises": ("noise/white.wav", "noise/babble.wav"),
        "snrs": (-5, 5),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require([MASKED, MASKED_GGD, *paper.ALPHAS, *paper.BETAS, *paper.FLOORS])
        self.require([*paper.SHAPES, *paper.WEIGHTED, *paper.OTHER_PRIORS, *paper.DEPARTURES])
        self.require(paper.READINGS)
        if not set(paper.MEASURES) <= set(self.measures):
            raise SettingError(f"measures must include {', '.join(paper.MEASURES)}")

    def report(self, rows: DataFrame, data: Path) -> Report:
        scores, example = Scores(rows), Example.choose(self.mixtures(data), self.variants)

        def figure(name: str, measure: str, methods: Sequence[str], subject: str) -> Figure:
            lines = {method: scores.of(method, measure) for method in methods}
            number = f"Figure {name}. " if name.isdigit() else ""
            caption = f"{number}{subject} Below, the paired difference from {methods[0]}."
            return against_snr(f"figure-{name}", caption, axis_label(measure), lines, methods[0])

        def by_measure(first: int, methods: Sequence[str], subject: str) -> list[Figure]:
            numbered = enumerate(paper.MEASURES, first)
            return [figure(str(number), key, methods, subject) for number, key in numbered]

        def tables(first: int, methods: Sequence[str]) -> list[Table]:
            pesq = {method: scores.of(method, "pesq_raw") for method in methods}
            return [
                by_snr(f"Table {number}. Raw PESQ in {noise} noise.", "pesq_raw", pesq, noise)
                for number, noise in enumerate(scores.noises, first)
            ]

        alphas, betas = [MASKED, *paper.ALPHAS], [MASKED, *paper.BETAS]
        originals = [MASKED, "floor 16", *paper.WEIGHTED]
        shapes, priors = [MASKED_GGD, MASKED, *paper.SHAPES], [MASKED_GGD, *paper.OTHER_PRIORS]
        sections: dict[str, Sequence[str | Table | Figure]] = {
            "Gain": [
                "Every method here has the paper's frames, tracker and prior SNR, and floor 17"
                " unless it says otherwise. A name such as “α = 0” is masked-beta with that one"
                " change. The paper's figure 2 is a block diagram, and is not redrawn.",
                gain_by_beta(),
                example.alpha_by_frequency(MASKED),
                gain_by_shape(),
            ],
            "Against weighted-beta": [
                example.spectrograms(5, ["weighted-beta", MASKED]),
                *by_measure(6, originals, "Each rule for α and β, with floors 17 and 16."),
            ],
            "Choice of α": [
                figure("alpha", "pesq_raw", alphas, "Eq. 10 against other choices of α."),
                *tables(1, alphas),
            ],
            "Choice of β": [
                figure("beta", "pesq_raw", betas, "Eq. 13 against other choices of β."),
                *tables(1 + len(scores.noises), betas),
            ],
            "Floors": [
                figure("9", "pesq_raw", [MASKED, *paper.FLOORS], "Floor 17 and the others.")
            ],
            "Shape": [figure("10", "pesq_raw", shapes, "Eq. 22 against c = 1, 1.5 and 2.5.")],
            "Against other priors": [
                example.spectrograms(11, [*paper.OTHER_PRIORS, MASKED_GGD]),
                *by_measure(12, priors, "The estimators with a prior other than Rayleigh's."),
            ],
            "Departures": [
                "As printed, eq. 12 rises with frequency, and eq. 17 replaces every gain under ρ₁,"
                " which is at least 1. Here β falls, and the test is against 0.05·ρ₁. The gain is"
                " also capped at 1, which the paper does not mention.",
                figure("departures", "pesq_raw", [MASKED, *paper.DEPARTURES], "Each departure."),
            ],
            "Other readings": [
                "Here the first pass's amplitude feeds every method's prior SNR, eq. 23 is in"
                " decibels, and α by frequency falls, as Plourde and Champagne's does in this"
                " paper's terms. These read the paper otherwise.",
                figure("readings", "pesq_raw", [MASKED, *paper.READINGS], "Each other reading."),
            ],
            "Every method": summary(scores, self.baseline),
        }
        return Report(
            [Section(title, parts) for title, parts in sections.items()],
            paper.claims(scores),
            scores.facts(),
        )
