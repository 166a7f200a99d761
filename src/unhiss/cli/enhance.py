"""`unhiss enhance`."""

from pathlib import Path
from typing import Annotated

import typer

from unhiss.cli.console import printable, progress_bar, say
from unhiss.cli.options import Changes, Overwrite, method_with, noise_from
from unhiss.enhancement.files import enhance_file


def enhance(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="An audio or video file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, NAME.clean.EXT beside it.")
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="See unhiss methods.")] = "auto",
    max_reduction: Annotated[
        float | None, typer.Option(metavar="DB", help="Lower the noise by no more than this.")
    ] = None,
    noise: Annotated[
        str | None,
        typer.Option(metavar="FILE|START-STOP", help="A stretch of noise alone, if you have one."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Network weights of your own.")
    ] = None,
    changes: Changes = None,
    overwrite: Overwrite = False,
) -> None:
    """Take the noise out of speech."""
    target = output or source.with_name(f"{source.stem}.clean{source.suffix}")
    with progress_bar(source.name) as progress:
        written = enhance_file(
            source,
            target / source.name if target.is_dir() else target,
            method=method_with(method, changes, model),
            max_reduction_db=max_reduction,
            noise=noise_from(noise),
            overwrite=overwrite,
            progress=progress,
        )
    for note in written.notes:
        say(note)
    print(printable(written.path))
