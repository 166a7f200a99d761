"""Matplotlib figures that take a page's font and colours, light or dark."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from unhiss.errors import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_css = resources.files("unhiss.pages").joinpath("style.css").read_text("utf-8")
_light_theme = _css.split("@media")[0]
COLOURS: dict[str, str] = dict(re.findall(r"--([\w-]+): (#\w{6})", _light_theme))
SERIES = [colour for name, colour in COLOURS.items() if name.startswith("series")]

_STYLE: dict[str, Any] = {
    "figure.constrained_layout.use": True,
    "figure.facecolor": COLOURS["card"],
    "font.size": 9.5,
    "text.color": COLOURS["ink"],
    "text.parse_math": False,  # a $ in a user's name stays a $; give log axes a plain formatter
    "axes.facecolor": "none",
    "axes.edgecolor": COLOURS["line"],
    "axes.labelcolor": COLOURS["muted"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": COLOURS["line"],
    "grid.linewidth": 0.6,
    "xtick.color": COLOURS["line"],
    "ytick.color": COLOURS["line"],
    "xtick.labelcolor": COLOURS["muted"],
    "ytick.labelcolor": COLOURS["muted"],
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "unhiss",  # the same figure gives the same bytes
}


@contextmanager
def styled_figure(width: float = 7.5, height: float = 3.6) -> Iterator["Figure"]:
    """An empty figure of that size in inches. Draw it, and embed or save it, inside the block.

    For example:

        with styled_figure() as figure:
            figure.subplots().plot(snr_db, stoi, label="classic")
            plot = embed(figure, "STOI against input SNR")
    """
    style = import_extra("matplotlib.style", "plot")
    from cycler import cycler
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE, {"axes.prop_cycle": cycler(color=SERIES)}]):
        yield Figure(figsize=(width, height))


def embed(figure: "Figure", description: str) -> Markup:
    """The figure as inline SVG, for a <figure>. Whatever is in `COLOURS` follows the theme."""
    drawing = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(drawing, format="svg", dpi=144, metadata=no_metadata)
    svg = drawing.getvalue()
    svg = svg[svg.index("<svg") :]
    for name, colour in COLOURS.items():
        svg = re.sub(rf"(fill|stroke): {colour}(?=[^<>]*>)", rf"\1: var(--{name})", svg)
    return Markup(
        '<div class="plot" role="img" aria-label="{}" style="--width: {:g}in">{}</div>'
    ).format(description, figure.get_figwidth(), Markup(svg))
