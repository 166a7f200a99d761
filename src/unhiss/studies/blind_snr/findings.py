"""The paper's two tables and its plot, with verdicts, and every method in recorded noise."""

import math
from collections.abc import Iterable, Iterator, Mapping

from matplotlib.figure import Figure as Canvas
from pandas import DataFrame, Series

from unhiss.pages.figures import COLOURS, SERIES
from unhiss.snr import METHODS
from unhiss.snr.features import COMBINED
from unhiss.studies.blind_snr.jobs import CLEAN, WHITE
from unhiss.studies.intervals import Estimate, estimate
from unhiss.studies.plots import curve, legend
from unhiss.studies.report import Cell, Figure, Report, Section, Table
from unhiss.studies.verdicts import Check, Claim

PAPER_OAAE = {"vq soft": 1.80, "gmm hard": 1.80, "gmm soft": 1.61}  # Table 1
PAPER_CLEAN = {"vq soft": 30.67, "gmm hard": 31.58, "gmm soft": 30.82}  # Table 2
_CLEAN_TOLERANCE = 1.0  # the models' spacing


def report(rows: DataFrame, facts: Mapping[str, object], sparseness: int) -> Report:
    rows = rows.assign(error=(rows["db"] - rows["truth"]).abs())
    white, clean = (rows[rows["set"] == name] for name in (WHITE, CLEAN))
    recorded = rows[~rows["set"].isin([WHITE, CLEAN])]
    errors = _by_method(white, "error")
    readings = {name: _mean(values) for name, values in _by_method(clean, "db").items()}
    sections = [_paper(errors, readings)]
    sections += _extras(errors, sparseness) if "auto" in errors else []
    sections += [_recorded(recorded)] if len(recorded) else []
    size = {"Talkers": white["source"].nunique(), "Test clips": white["clip"].nunique()}
    return Report(sections, list(_claims(errors, readings)), {**size, **facts})


def _by_method(rows: DataFrame, column: str) -> dict[str, Series]:
    indexed = rows.set_index(["source", "clip", "truth"])
    return {name: part[column] for name, part in indexed.groupby("method", sort=False)}


def _mean(values: Series) -> Estimate:
    return estimate(values, over="source")


def _claims(errors: dict[str, Series], readings: dict[str, Estimate]) -> Iterator[Claim]:
    for name, figure in PAPER_OAAE.items():
        check = Check("OAAE (dB)", _mean(errors[name]), -math.inf, figure, digits=2)
        yield Claim(f"Table 1: {name} errs by no more than {figure:.2f} dB.", [check])
    for name, figure in PAPER_CLEAN.items():
        near = figure - _CLEAN_TOLERANCE, figure + _CLEAN_TOLERANCE
        checks = [
            Check("Reading (dB), as the paper expects", readings[name], 30, digits=2),
            Check("Reading (dB), as the paper found", readings[name], *near, digits=2),
        ]
        yield Claim(f"Table 2: {name} reads clean speech above 30 dB, near {figure}.", checks)
    gains = [
        Check(
            f"OAAE of {name} less that of gmm soft (dB)", _mean(errors[name] - errors["gmm soft"])
        )
        for name in ("vq soft", "gmm hard")
    ]
    yield Claim("gmm soft is the best of the three.", gains)


def _paper(errors: dict[str, Series], readings: dict[str, Estimate]) -> Section:
    def draw(canvas: Canvas) -> None:
        axes = canvas.add_subplot(xlabel="True SNR (dB)", ylabel="AAE (dB)")
        for index, name in enumerate(PAPER_OAAE):
            snrs, groups = zip(*errors[name].groupby(level="truth"), strict=True)
            curve(axes, snrs, [_mean(group) for group in groups], name, index)
        axes.set_ylim(bottom=0)
        legend(canvas)

    header = ["Classifier", "Here", "Paper (TIMIT)"]
    oaae = [(name, _mean(errors[name]), figure) for name, figure in PAPER_OAAE.items()]
    clean = [(name, readings[name], figure) for name, figure in PAPER_CLEAN.items()]
    return Section(
        "The paper's test",
        [
            "Each talker is in both halves, as in the paper. AAE is the mean absolute error at one"
            " SNR, and OAAE the mean of those. Intervals treat a talker as one observation.",
            Table("Table 1. OAAE in white noise (dB).", header, oaae),
            Figure("aae", "Figure 3. The error at each SNR.", draw),
            Table("Table 2. What clean speech reads (dB).", header, clean),
        ],
    )


def _extras(errors: dict[str, Series], sparseness: int) -> list[Section]:
    shared = {name: values.reindex(errors["auto"].index) for name, values in errors.items()}
    by_feature = [name for name in shared if name.partition(", ")[2] in (*COMBINED, "combined")]

    def table(names: Iterable[str]) -> Table:
        rows: list[list[Cell]] = []
        for name in names:
            plain, is_changed, _ = name.partition(",")
            change = _mean(shared[name] - shared[plain]) if is_changed else None
            rows.append([name, _mean(shared[name]), change])
        header = ["Method", "OAAE", "Change from the paper's"]
        return Table(f"OAAE (dB), on one mixture in {sparseness}.", header, rows)

    soft = [name for name in shared if " soft" in name and "emphasis" not in name]
    combining = (
        "The paper's abstract names several LP features and the combination of estimates, but its"
        " text tests the cepstrum alone. Here line spectral frequencies (lsf) and reflection"
        " coefficients have models too, and “combined” is the mean of the three estimates."
    )
    others = (
        "The paper does not mention pre-emphasis. A clip's own noise counts as speech in the"
        " truth. The classifiers learn to count it so; auto and wada do not. The network"
        " behind auto may have been trained on these talkers."
    )
    rest = [name for name in shared if name not in by_feature]
    return [
        Section("Combining features", [combining, table(soft)]),
        Section("Other choices in white noise", [others, table(rest)]),
    ]


def _recorded(rows: DataFrame) -> Section:
    rows = rows.assign(held=100.0 * rows["truth"].between(rows["low"], rows["high"]))
    sets = dict(list(rows.groupby("set", sort=False)))

    def table(caption: str, column: str, digits: int) -> Table:
        columns = [_by_method(part, column) for part in sets.values()]
        cells: list[list[Cell]] = [[name, *(_mean(c[name]) for c in columns)] for name in METHODS]
        return Table(caption, ["Method", *sets], cells, digits, "lowest" if digits else None)

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(1, len(METHODS), sharex=True, sharey=True)
        for axes, method in zip(panels, METHODS, strict=True):
            axes.axline((0, 0), slope=1, color=COLOURS["muted"], linewidth=0.8)
            for index, (name, part) in enumerate(sets.items()):
                own, colour = part[part["method"] == method], SERIES[index % len(SERIES)]
                axes.scatter(own["truth"], own["db"], 9, colour, alpha=0.6, lw=0, label=name)
            axes.set(title=method, xlabel="True SNR (dB)")
        panels[0].set_ylabel("Estimate (dB)")
        legend(canvas)

    return Section(
        "Recorded noise",
        [
            "These are the shipped methods. vq and gmm know only white noise, and take noise with"
            " less treble for cleaner speech.",
            table("Mean absolute error (dB).", "error", 2),
            Figure("recorded", "Each recording's estimate against its truth.", draw),
            table("How often the 90 % interval holds the truth (%).", "held", 0),
        ],
    )
