"""Train the classifiers that the methods `vq` and `gmm` ship."""

from pathlib import Path
from typing import Annotated

import typer

from unhiss.batch.inputs import Inputs
from unhiss.snr import Recipe, train_classifier
from unhiss.snr.classifier import MODEL_FOLDER
from unhiss.snr.features import RATE
from unhiss.snr.material import read_sample

CREDITS = "Fitted to the public recordings that unhiss/CREDITS.md credits."
_RECIPES = (Recipe("vq", size=128, frames=60_000), Recipe("gmm", size=64, frames=60_000))
_WITHOUT_PAUSES = ("commands", "sdap")  # trimmed too tightly to be like other speech


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds speech/.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder.")] = MODEL_FOLDER,
) -> None:
    """Write vq.npz and gmm.npz, for white noise."""
    paths = [job.path for job in Inputs([data / "speech"])]
    speech = list(read_sample([p for p in paths if p.parent.name not in _WITHOUT_PAUSES], seed=0))
    for recipe in _RECIPES:
        classifier = train_classifier(speech, RATE, recipe=recipe, credits=CREDITS)
        classifier.save(output / f"{recipe.kind}.npz")


if __name__ == "__main__":
    typer.run(main)
