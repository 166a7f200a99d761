"""The training command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from training.corpus import KINDS, load_corpus
from training.run import Plan, train
from unhiss.errors import UnhissError
from unhiss.network.weights import SHIPPED, load_weights
from unhiss.paths import os_errors


def _folders(what: str) -> typer.models.OptionInfo:
    return typer.Option(exists=True, file_okay=False, help=f"A folder of {what}. Repeatable.")


def main(
    speech: Annotated[list[Path], _folders("clean speech, a talker to a file")],
    noise: Annotated[list[Path], _folders("noise")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The run's folder.")],
    rooms: Annotated[list[Path] | None, _folders("room impulse responses")] = None,
    expressive: Annotated[list[Path] | None, _folders("song, shouts and laughter")] = None,
    babble: Annotated[list[Path] | None, _folders("speech that is fit only for crowds")] = None,
    hours: Annotated[float, typer.Option(min=1e-6, help="Hours of mixtures to learn from.")] = 20,
    start: Annotated[
        Path | None, typer.Option(help="Weights to start from, in place of the shipped ones.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start at random.")] = False,
    rate: Annotated[float, typer.Option(min=0, help="The highest learning rate.")] = 0.001,
    batch: Annotated[int, typer.Option(min=1, help="Scenes in a batch; 64 suits a GPU.")] = 8,
    workers: Annotated[int, typer.Option(min=0, help="Processes that mix scenes.")] = 0,
    credits: Annotated[
        Path | None, typer.Option(exists=True, help="Text to store in the weights, for the data.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    compiled: Annotated[
        bool, typer.Option("--compile", help="Faster on one core. Needs a C++ compiler.")
    ] = False,
) -> None:
    """Train the network of `learned`, and write OUTPUT/weights.npz. Run it again to resume."""
    try:
        with os_errors(output, "written"):
            weights = None if from_scratch else load_weights(start or SHIPPED)
            notices = [weights.credits] if weights else []
            if credits:
                notices.append(credits.read_text("utf-8-sig", errors="replace"))
            folders = zip(KINDS, (speech, expressive, babble, noise, rooms), strict=True)
            corpus = load_corpus({kind: paths or [] for kind, paths in folders}, output / "cache")
            plan = Plan(hours, rate, batch, workers, seed, compiled)
            train(corpus, output, plan, weights, "\n".join(dict.fromkeys(notices)))
    except UnhissError as error:
        sys.exit(f"training: {error}")


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(main)
    app()
