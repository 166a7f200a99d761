"""`unhiss score`."""

import functools
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from unhiss.cli.console import print_table, say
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
from unhiss.errors import FileError
from unhiss.measures import MEASURES, choose_measures, pesq_band

_PESQ_BANDS = {"narrowband": "narrowband (P.862.1)", "wideband": "wideband (P.862.2, at 16 kHz)"}


def score(
    clean: Annotated[
        Path, typer.Argument(metavar="CLEAN", help="The reference, or a folder of them.")
    ],
    processed: Annotated[
        list[str] | None,
        typer.Argument(metavar="PROCESSED...", help="Files or folders, paired with those by name."),
    ] = None,
    list_file: ListFile = None,
    measures: Annotated[
        list[str] | None,
        typer.Option("--measures", metavar="KEY,KEY", help="By default, all that are installed."),
    ] = None,
    align: Annotated[bool, typer.Option(help="Remove a constant delay first.")] = True,
    track: Track = None,
    as_json: Json = False,
    csv: Csv = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Score processed speech against its clean reference."""
    from unhiss.batch.scoring import Pairs, score_files
    from unhiss.batch.workers import Workers
    from unhiss.cli.corpus import Run

    keys = choose_measures(",".join(measures).replace(" ", "").split(",") if measures else None)
    pairs = Pairs(clean, [Path(path) for path in paths_from(processed, list_file, measures=True)])
    scorer = functools.partial(score_files, measures=keys, align=align, track=track_from(track))
    has_band = any(MEASURES[key].extra == "pesq" and key != "pesq_raw" for key in keys)
    columns = ["path", "clean", *keys, *["pesq_band"] * has_band, "rate", "delay_ms", "error"]
    table: dict[Path, dict[str, float]] = {}
    with Run(columns, csv, as_json, overwrite) as run:
        for job, one in run.map("Scoring", scorer, pairs, Workers(jobs, scheduler)):
            for note in one.notes:
                say(f"{job.path}: {note}")
            band = pesq_band(one.rate)
            if one.processed_rate != one.rate:
                run.remark(f"Resampled from {one.processed_rate} to the reference's {one.rate} Hz.")
            if has_band:
                run.remark(f"PESQ is {_PESQ_BANDS[band]}.")
            facts = {"pesq_band": band, "rate": one.rate, "delay_ms": one.delay_ms}
            run.add("scored", {"path": job.path, "clean": job.partner, **one.scores, **facts})
            table[pairs.inputs.relative(job.path)] = one.scores
        if not run.counts:
            raise FileError(f"{', '.join(processed or [str(list_file)])}: holds no audio to score")
        for reference in pairs.missing:
            run.fail(reference, FileError(f"{reference}: has no processed file of the same name"))
    if table and not as_json:
        _print_scores(table, keys)
    if not measures:
        _name_missing_extras()
    run.finish(pairs.inputs.others)


def _print_scores(table: dict[Path, dict[str, float]], keys: list[str]) -> None:
    means = {key: fmean(scores[key] for scores in table.values()) for key in keys}
    if len(table) == 1:
        about = ((key, MEASURES[key]) for key in keys)
        rows = [
            (key, one.label, "higher" if one.higher_is_better else "lower", one.unit, means[key])
            for key, one in about
        ]
        lines = ((*row[:-1], f"{row[-1]:.3f}") for row in rows)
        print_table(["Key", "Measure", "Better", "Unit", "Score"], lines, text_columns=4)
        return
    named = [*table.items(), (f"Mean of {len(table)}", means)]
    print_table(["File", *keys], ([name, *(f"{s[k]:.3f}" for k in keys)] for name, s in named))


def _name_missing_extras() -> None:
    for extra in sorted({str(one.extra) for one in MEASURES.values() if not one.installed}):
        keys = ", ".join(key for key, one in MEASURES.items() if one.extra == extra)
        say(f'The "{extra}" extra adds {keys}.')
