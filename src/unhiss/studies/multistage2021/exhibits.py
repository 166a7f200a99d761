"""The paper's tables and figures."""

import itertools
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure as Canvas

from unhiss.pages.figures import SERIES
from unhiss.separation import Hybrid
from unhiss.separation.demixer import Demixer
from unhiss.separation.framing import Framing
from unhiss.studies.multistage2021.claims import PRINTED
from unhiss.studies.multistage2021.gains import TALKERS, Gains, Sweep, along, mean
from unhiss.studies.multistage2021.setups import PART
from unhiss.studies.multistage2021.trials import MODELS, PRIORS, RATE, Scene
from unhiss.studies.plots import curve, legend
from unhiss.studies.report import Cell, Figure, Table

_PAPER_FRAMING = Framing(RATE, 128, 4, "hamming", padding=2)


def table(number: str, gains: Gains, noise: str, model: int, sweep: Sweep) -> Table:
    rows: list[list[Cell]] = [
        [f"{prior}, S{index}", *along(gains.of(prior, model, noise, talker), sweep)]
        for prior, (index, talker) in itertools.product(PRIORS, enumerate(TALKERS, 1))
    ]
    header = [f"{value:g} {sweep.unit}".replace("-", "−") for value in gains.values(sweep)]
    caption = f"Table {number}. ΔSDR in dB by {sweep.name}: model {model}, {noise} noise."
    return Table(caption, ["Prior and talker", *header], rows)


def setups_table(gains: Gains) -> Table:
    names = gains.rows.xs(PART, level="part").system.unique()
    rows: list[list[Cell]] = [["The paper", *(sum(pair) / 2 for pair in PRINTED.values())]]
    for name in names:
        found = (gains.of(name, model) for model in MODELS)
        rows.append([name, *(mean(one) if len(one) else None for one in found)])
    caption = "ΔSDR in dB, the mean of both talkers, for hybrid in white noise at 4 dB and 100 ms."
    return Table(caption, ["Set-up", "Model 1", "Model 2"], rows)


def priors_in_pink(number: int, gains: Gains, model: int, sweep: Sweep) -> Figure:
    lines = {prior: (prior, model, "pink") for prior in PRIORS}
    return _by_talker(number, f"Model {model} in pink noise", gains, sweep, lines)


def model_against_model(number: int, gains: Gains, sweep: Sweep) -> Figure:
    lines = {f"Model {model}": ("hybrid", model, "white") for model in MODELS}
    return _by_talker(number, "hybrid in white noise", gains, sweep, lines)


def _by_talker(
    number: int, title: str, gains: Gains, sweep: Sweep, lines: dict[str, tuple[str, int, str]]
) -> Figure:
    def draw(canvas: Canvas) -> None:
        panels, values = canvas.subplots(1, 2, sharey=True), gains.values(sweep)
        for axes, talker in zip(panels, TALKERS, strict=True):
            for index, (label, line) in enumerate(lines.items()):
                curve(axes, values, along(gains.of(*line, talker), sweep), label, index)
            label = f"{sweep.name} ({sweep.unit})"
            axes.set(title=f"The {talker} talker", xlabel=label, xticks=values)
        panels[0].set(ylabel="ΔSDR (dB)")
        legend(canvas)

    return Figure(f"figure-{number}", f"Figure {number}. {title}, by {sweep.name}.", draw)


def energy(number: int, scene: Scene) -> Figure:
    def draw(canvas: Canvas) -> None:
        demixer, prior = Demixer(scene.render()[0], _PAPER_FRAMING, 2), Hybrid()
        axes = canvas.add_subplot(xlabel="Frequency (Hz)", ylabel="Normalised energy")
        for one in (prior, replace(prior, scale="linear")):
            values = one.normalised_energy(demixer)
            label = f"{one.scale}: ggd in {np.mean(values >= one.threshold):.0%} of bins"
            axes.plot(np.linspace(0, RATE / 2, len(values)), values, label=label, linewidth=1)
        axes.axhline(prior.threshold, color=SERIES[-1], linestyle=":", label="Threshold")
        legend(canvas)

    caption = f"Figure {number}. The energy of mixture {scene.number}, on each scale."
    return Figure(f"figure-{number}", caption, draw, height=2.8)
