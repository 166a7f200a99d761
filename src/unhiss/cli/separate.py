"""`unhiss separate` and `unhiss score-separation`."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from unhiss.audio.recording import saved
from unhiss.cli import reporting
from unhiss.cli.console import binary_pipe, print_table, printable, progress_bar, say
from unhiss.cli.options import Json, Overwrite, Track, track_from
from unhiss.errors import unknown_name
from unhiss.separation.files import separate_file
from unhiss.separation.pipeline import Denoise
from unhiss.separation.scoring import score_sets

_DENOISE: dict[str, Denoise] = {"after": "after", "before": "before", "none": None}


def separate(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A channel for each microphone, two or more.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="By default, that of the input."),
    ] = None,
    sources: Annotated[
        int | None, typer.Option(metavar="N", help="How many talk. By default, they are counted.")
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="See unhiss methods.")] = "auto",
    denoise: Annotated[
        str, typer.Option(metavar="after|before|none", help="When to take the noise out.")
    ] = "after",
    dereverb: Annotated[bool, typer.Option("--dereverb", help="Take out late echo.")] = False,
    extension: Annotated[
        str, typer.Option("--format", metavar="EXTENSION", help="Such as flac or mp3.")
    ] = "wav",
    track: Track = None,
    rttm: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write who spoke when, as RTTM.")
    ] = None,
    report: reporting.Option = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each talker to a file, the loudest first."""
    if denoise.lower() not in _DENOISE:
        raise unknown_name("time to denoise", denoise, _DENOISE)
    chosen = track_from(track)
    given = binary_pipe(sys.stdin, "input") if str(source) == "-" else source
    page = reporting.page(report, overwrite, [f"method {method}"], [given], output)
    # A pipe is saved, because the recording is read more than once.
    as_file = nullcontext(given) if isinstance(given, Path) else saved(given, "stdin")
    with page as shown, as_file as file, progress_bar(source.name) as progress:
        written = separate_file(
            file,
            output or source.parent,
            sources=sources,
            method=method,
            denoise=_DENOISE[denoise.lower()],
            dereverb=dereverb,
            extension=extension,
            track=chosen,
            rttm=rttm,
            overwrite=overwrite,
            progress=progress,
        )
        reporting.add_separated(shown, file, written, chosen)
    if sources is None:
        talkers = f"{written.found} talker{'s' * (written.found > 1)}"
        say(f"{source}: found {talkers if written.turns or written.found > 1 else 'no speech'}")
    for note in written.notes:
        say(note)
    print(*map(printable, written.paths), sep="\n")


def score_separation(
    references: Annotated[
        Path, typer.Argument(help="A folder with a file a talker, or a file with a channel each.")
    ],
    estimates: Annotated[Path, typer.Argument(help="The same, in any order.")],
    track: Track = None,
    as_json: Json = False,
) -> None:
    """Score separated talkers, under the best pairing."""
    pairs = score_sets(references, estimates, track_from(track))
    if as_json:
        print(*(json.dumps(pair._asdict()) for pair in pairs), sep="\n")
        return
    rows = [(*pair[:2], *(f"{ratio:.2f}" for ratio in pair[2:])) for pair in pairs]
    print_table(["Reference", "Estimate", "SDR, dB", "SIR, dB", "SAR, dB"], rows, text_columns=2)
