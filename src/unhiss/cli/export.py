"""`unhiss export`."""

from pathlib import Path
from typing import Annotated

import typer

from unhiss.cli.console import printable
from unhiss.cli.options import Overwrite
from unhiss.export import export_onnx


def export(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")],
    rate: Annotated[int, typer.Option(metavar="HZ", help="The stream's sample rate.")] = 48_000,
    max_reduction: Annotated[
        float | None, typer.Option(metavar="DB", help="Lower the noise by no more than this.")
    ] = None,
    dereverb: Annotated[
        bool | None,
        typer.Option("--dereverb/--no-dereverb", help="Take out the room's echo, or keep it."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Network weights of your own.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the live denoiser as an ONNX model, for a browser, a phone or C++."""
    export_onnx(
        output,
        rate,
        model=model,
        max_reduction_db=max_reduction,
        dereverb=dereverb,
        overwrite=overwrite,
    )
    print(printable(output))
