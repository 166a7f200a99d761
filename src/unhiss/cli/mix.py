"""`unhiss mix`."""

from pathlib import Path
from typing import Annotated

import typer

from unhiss.cli.console import printable, say
from unhiss.cli.options import Overwrite, Track, track_from
from unhiss.measures.mixing_files import mix_files


def mix(
    speech: Annotated[Path, typer.Argument(help="The clean recording.")],
    noise: Annotated[Path, typer.Argument(help="Resampled, and looped or cut to its length.")],
    snr: Annotated[float, typer.Option(metavar="DB", help="Speech energy over noise energy.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")],
    track: Track = None,
    overwrite: Overwrite = False,
) -> None:
    """Add noise to speech at a given SNR."""
    written = mix_files(speech, noise, output, snr, track_from(track), overwrite)
    for note in written.notes:
        say(note)
    print(printable(output))
