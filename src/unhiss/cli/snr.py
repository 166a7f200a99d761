"""`unhiss snr` and `unhiss train-snr`."""

import functools
import sys
from pathlib import Path
from typing import Annotated

import typer

from unhiss.cli.console import binary_pipe, print_table, printable, say
from unhiss.cli.options import (
    Csv,
    Jobs,
    Json,
    ListFile,
    Overwrite,
    Scheduler,
    Track,
    paths_from,
    track_from,
)
from unhiss.errors import FileError, SettingError
from unhiss.side_outputs import check_side_output
from unhiss.snr import LpFeatures, Recipe, SnrClassifier, SnrEstimate, estimate_snr_file
from unhiss.snr.classifier import Decision, Kind
from unhiss.snr.features import RATE, FeatureName
from unhiss.snr.meter import check_method

# Each figure's heading in the table, its format there, and its decimals in JSON and CSV.
_FIGURES = {
    "db": ("SNR (dB)", ".1f", 2),
    "low": ("Low", ".1f", 2),
    "high": ("High", ".1f", 2),
    "speech_dbfs": ("Speech (dBFS)", ".1f", 2),
    "noise_dbfs": ("Noise (dBFS)", ".1f", 2),
    "speech_share": ("Speaking", ".0%", 3),
    "clipped_share": ("Clipped", ".2%", 5),
    "seconds": ("Seconds", ".1f", 3),
}


def snr(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="INPUT...", help="Files or folders; - is a pipe.")
    ] = None,
    list_file: ListFile = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="auto (the default), vq, gmm or wada.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A classifier from unhiss train-snr.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw one recording's SNR over time.")
    ] = None,
    track: Track = None,
    as_json: Json = False,
    csv: Csv = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Estimate the SNR of speech, with no reference."""
    from unhiss.batch.estimating import estimate_tracks
    from unhiss.batch.inputs import Inputs
    from unhiss.batch.workers import Workers
    from unhiss.cli.corpus import Run
    from unhiss.snr.plot import save_plot

    paths, workers = paths_from(sources, list_file, measures=True), Workers(jobs, scheduler)
    if method and model:
        raise SettingError("give --method or --model, not both")
    chosen = SnrClassifier.load(model) if model else method or "auto"
    check_method(chosen)
    taken = track_from(track)
    if plot:
        if taken == "all":
            raise SettingError("--plot draws one track; choose it with --track N")
        _check_plot(plot, paths, chosen, overwrite)
    inputs, table = Inputs(path for path in paths if path != "-"), []
    columns = ["path", *["track"] * (taken == "all"), *_FIGURES, "error"]
    with Run(columns, csv, as_json, overwrite) as run:

        def add(path: Path, estimate: SnrEstimate, number: int = 1) -> None:
            row = _row(estimate)
            numbered = {"track": number} if taken == "all" else {}
            run.add("estimated", {"path": path, **numbered, **row})
            if not as_json:
                table.append([f"{path}, track {number}" if numbered else path, *_cells(row)])
            if plot:
                save_plot(plot, estimate, printable(path.name), overwrite=overwrite)

        if "-" in paths:
            piped = binary_pipe(sys.stdin, "input")
            add(Path("-"), estimate_snr_file(piped, method=chosen, track=taken))
        estimate_file = functools.partial(estimate_tracks, method=chosen, track=taken)
        if len(paths) == 1 and not scheduler and Path(paths[0]).is_file():
            estimates = run.here("Estimating", estimate_file, inputs)
        else:
            estimates = run.map("Estimating", estimate_file, inputs, workers)
        for job, (of_tracks, notes) in estimates:
            for number, estimate in enumerate(of_tracks, 1):
                add(job.path, estimate, number)
            for note in notes:
                run.remark(note)
        if not run.counts:
            raise FileError(f"{', '.join(paths)}: holds no audio or video files")
    if table:
        print_table(["File", *(heading for heading, _, _ in _FIGURES.values())], table)
    run.finish(inputs.others)


def train_snr(
    speech: Annotated[
        list[Path], typer.Argument(metavar="SPEECH...", help="Files or folders of clean speech.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.npz")],
    noise: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A file or folder of noise; repeatable. Else white."),
    ] = None,
    kind: Kind = Recipe.kind,
    feature: FeatureName = LpFeatures.name,
    order: Annotated[int, typer.Option(help="Of the linear predictor.")] = LpFeatures.order,
    size: Annotated[int, typer.Option(help="Codewords or Gaussians a model.")] = Recipe.size,
    lowest: Annotated[int, typer.Option(metavar="DB")] = Recipe.lowest_db,
    highest: Annotated[int, typer.Option(metavar="DB")] = Recipe.highest_db,
    decision: Decision = Recipe.decision,
    credits: Annotated[str, typer.Option(help="Text to store with it, for the data.")] = "",
    seed: int = Recipe.seed,
    track: Track = None,
    overwrite: Overwrite = False,
) -> None:
    """Train an SNR classifier on your own speech and noise."""
    from unhiss.snr.fitting import train_classifier
    from unhiss.snr.material import read_sample

    recipe = Recipe(kind, LpFeatures(feature, order), size, lowest, highest, decision, seed=seed)
    check_side_output(output, overwrite)
    classifier = train_classifier(
        read_sample(_recordings(speech), seed, track_from(track)),
        RATE,
        noise=read_sample(_recordings(noise), seed) if noise else None,
        recipe=recipe,
        credits=printable(credits),
    )
    classifier.save(output)
    _, below, above = classifier.margins
    say(f"On held-out clips, the 90 % interval is {(below + above).mean():.1f} dB wide on average.")
    print(printable(output))


def _row(estimate: SnrEstimate) -> dict[str, float | None]:
    values = {key: getattr(estimate, key) for key in _FIGURES}
    return {key: value and round(value, _FIGURES[key][2]) for key, value in values.items()}


def _cells(row: dict[str, float | None]) -> list[str]:
    return ["-" if value is None else format(value, _FIGURES[key][1]) for key, value in row.items()]


def _check_plot(plot: Path, paths: list[str], method: object, overwrite: bool) -> None:
    from unhiss.snr.plot import check_plot

    if len(paths) > 1 or Path(paths[0]).is_dir():
        raise SettingError("--plot draws one recording; name a single file")
    if method != "auto":
        raise SettingError("only the method auto follows the SNR over time, as --plot needs")
    check_plot(plot)
    check_side_output(plot, overwrite)


def _recordings(paths: list[Path]) -> list[Path]:
    from unhiss.batch.inputs import Inputs

    if not (found := Inputs(paths).paths()):
        raise FileError(f"{', '.join(map(str, paths))}: holds no audio or video files")
    return found
