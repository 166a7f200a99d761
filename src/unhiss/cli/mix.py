"""`unhiss mix`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from unhiss import audio, measures
from unhiss.audio.formats import named_format
from unhiss.cli.console import printable, say
from unhiss.cli.options import Overwrite
from unhiss.errors import AudioError, FileError
from unhiss.paths import check_replaceable


def mix(
    speech: Annotated[Path, typer.Argument(help="The clean recording.")],
    noise: Annotated[Path, typer.Argument(help="Resampled, and looped or cut to its length.")],
    snr: Annotated[float, typer.Option(metavar="DB", help="Speech energy over noise energy.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")],
    overwrite: Overwrite = False,
) -> None:
    """Add noise to speech at a given SNR."""
    check_replaceable(output, overwrite)
    keeps_floats = named_format(output).muxer in ("wav", "w64")
    (clean, rate), (added, noise_rate) = audio.read(speech), audio.read(noise)
    try:
        noisy = measures.mix(clean, audio.resample(added, noise_rate, rate), snr)
    except AudioError as error:
        raise FileError(f"{speech} with {noise}: {error}") from error
    peak = np.abs(noisy).max()
    if peak > 1 and not keeps_floats:
        noisy /= peak
        say(f"Lowered by {20 * np.log10(peak):.1f} dB, as clipping would change the SNR.")
    audio.write(output, noisy, rate, made_from=[speech, noise])
    print(printable(output))
