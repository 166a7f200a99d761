"""Would `enhance` do better if the estimated SNR chose its strength?"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import unhiss
from training.corpus import WIDE_RATE, load_corpus
from training.scenes import SceneMaker

_SNRS_DB = (0, 10, 20, 30, 40, 90)
_CAPS_DB = {"untouched": 0, "at most 12 dB": 12, "default": None}
_EDGES_DB = (10, 20, 30, 35)
_MOST_SI_SDR_DB = 50  # untouched clean speech would score without limit


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds speech/, noise/ and rooms/.")],
    cache: Annotated[Path, typer.Option(help="The decoded corpus, as training keeps it.")],
    count: Annotated[int, typer.Option(min=1, help="Scenes.")] = 120,
) -> None:
    """Print PESQ / SI-SDR at each strength on held-out scenes, by their estimated SNR."""
    corpus = load_corpus([data / "speech"], [data / "noise"], [data / "rooms"], cache)
    maker, readings, scores = SceneMaker(corpus.split()[1], 4, seed=0), [], []
    for snr_db in np.resize(_SNRS_DB, count):
        scene = maker.scene(WIDE_RATE, snr_db)
        readings.append(unhiss.estimate_snr(scene.noisy, WIDE_RATE).db)
        for cap in _CAPS_DB.values():
            output = unhiss.enhance(scene.noisy, WIDE_RATE, max_reduction_db=cap)
            one = unhiss.score(
                scene.clean, output, WIDE_RATE, measures=["pesq", "si_sdr"], align=False
            )
            scores.append([one["pesq"], min(one["si_sdr"], _MOST_SI_SDR_DB)])
    table, groups = np.reshape(scores, (count, -1, 2)), np.digitize(readings, _EDGES_DB)
    print("| Estimate from | Scenes |", " | ".join(_CAPS_DB), "|")
    for group in np.unique(groups):
        cells = ("{:.2f} / {:.1f}".format(*means) for means in table[groups == group].mean(axis=0))
        print(
            "|",
            [-np.inf, *_EDGES_DB][group],
            "|",
            np.sum(groups == group),
            "|",
            " | ".join(cells),
            "|",
        )


if __name__ == "__main__":
    typer.run(main)
