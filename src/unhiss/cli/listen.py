"""`unhiss listen` and `unhiss mos`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from unhiss.cli.console import print_table, printable, say
from unhiss.cli.options import Overwrite, Track, track_from
from unhiss.listening import Estimate, mean_opinion_scores, write_test
from unhiss.listening.page import DEFAULT_CLIPS


def listen(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="FOLDER...", help="The originals, then a folder for each system."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.html")] = Path(
        "listening.html"
    ),
    clips: Annotated[int, typer.Option(metavar="N", help="The most to use.")] = DEFAULT_CLIPS,
    track: Track = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a blind listening test as one offline page."""
    test = write_test(folders, output, clips=clips, track=track_from(track), overwrite=overwrite)
    for note in test.notes:
        say(note)
    say(f"Listeners can play {folders[0]} as the original, and rate it blind among the others.")
    say(f"Send them the page and keep the key. Then run: unhiss mos {test.key} ratings-*.json")
    print(printable(test.page))


def mos(
    key: Annotated[Path, typer.Argument(metavar="KEY", help="Written by unhiss listen.")],
    ratings: Annotated[
        list[Path], typer.Argument(metavar="RATINGS...", help="Listeners' files, or their folder.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="One object a line and system.")] = False,
) -> None:
    """Turn listeners' ratings into mean opinion scores."""
    results = mean_opinion_scores(key, ratings)
    counts = {"listeners": results.listeners, "clips": results.clips, "ratings": results.ratings}
    if as_json:
        for opinion in results.opinions:
            print(json.dumps(asdict(opinion) | counts))
    else:
        print_table(
            ["system", "MOS", "95 % interval", "change", "95 % interval"],
            ([o.system, *_cells(o.mos, ""), *_cells(o.change, "+")] for o in results.opinions),
        )
        say("{listeners} listener(s), {clips} clip(s), {ratings} rating(s) each.".format(**counts))
    for note in results.notes:
        say(note)


def _cells(estimate: Estimate | None, sign: str) -> list[str]:
    if estimate is None:
        return ["", ""]
    mean, low, high = (f"{value:{sign}.2f}" for value in asdict(estimate).values())
    return [mean, f"{low} to {high}"]
