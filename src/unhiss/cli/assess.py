"""`unhiss assess`."""

import functools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from unhiss.cli import options
from unhiss.cli.console import binary_pipe, print_table
from unhiss.errors import FileError

_HEADINGS = {
    "channel": ("Channel", "{}"),
    "snr_db": ("SNR (dB)", "{:.1f}"),
    "snr_low_db": ("Low", "{:.1f}"),
    "snr_high_db": ("High", "{:.1f}"),
    "speech_share": ("Speaking", "{:.0%}"),
    "clarity_db": ("C50 (dB)", "{:.0f}"),
    "bandwidth_hz": ("Band (Hz)", "{}"),
    "loudness_lufs": ("LUFS", "{:.1f}"),
    "clipped_share": ("Clipped", "{:.2%}"),
    "hum_hz": ("Hum (Hz)", "{}"),
    "dnsmos": ("DNSMOS", "{:.2f}"),
    "fault": ("Main fault", "{}"),
}


def assess(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT...", help="Files, folders or manifests; - is a pipe."),
    ] = None,
    list_file: options.ListFile = None,
    dnsmos: Annotated[
        bool, typer.Option("--dnsmos", help="Add DNSMOS. It needs that extra, and is far slower.")
    ] = False,
    track: options.Track = None,
    as_json: options.Json = False,
    csv: options.Csv = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Say what is wrong with each channel of a recording, with no reference."""
    from unhiss.assessment.files import Segment, assess_segments
    from unhiss.batch import assessing
    from unhiss.batch.inputs import Inputs
    from unhiss.batch.manifests import Line
    from unhiss.batch.workers import Workers
    from unhiss.cli.corpus import Run
    from unhiss.measures import choose_measures

    if dnsmos:
        choose_measures("dnsmos")  # a missing extra is told once, and not for every file
    given, workers = options.lines_from(sources, list_file), Workers(jobs, scheduler)
    named = [line.path for line in given if line.is_bare]
    inputs = Inputs(path for path in named if path != "-")
    lines = [Line(str(job.path), error=job.error) for job in inputs]
    lines += [line for line in given if not line.is_bare]
    taken = options.track_from(track)
    assess_file = functools.partial(assess_segments, dnsmos=dnsmos)
    file_jobs = assessing.file_jobs(lines, taken)
    lines = [Line("-")] * ("-" in named) + lines
    if not lines:
        raise FileError(f"{', '.join(named)}: holds no audio or video files")
    table = []
    shown = {key: heading for key, heading in _HEADINGS.items() if dnsmos or key != "dnsmos"}

    with Run(assessing.columns(lines), csv, as_json, overwrite) as run:

        def outcomes() -> Iterator[assessing.Outcome]:
            if "-" in named:
                try:
                    yield assess_file(binary_pipe(sys.stdin, "input"), [Segment()], taken)[0]
                except FileError as error:
                    yield error
            where = workers if file_jobs[1:] or scheduler else None
            for _, outcome in run.outcomes("Assessing", assess_file, file_jobs, where):
                found, notes = (outcome, []) if isinstance(outcome, FileError) else outcome
                for note in notes:
                    run.remark(note)
                yield found

        for line, rows in assessing.in_order(lines, taken, outcomes()):
            if isinstance(rows, FileError):
                run.fail(Path(line.path), rows, assessing.passed_keys(line))
                continue
            run.add("assessed", *rows)
            table += [] if as_json else [[_name(row), *_cells(row, shown)] for row in rows]
    if table:
        print_table(["File", *(heading for heading, _ in shown.values())], table, last_is_text=True)
    run.finish(inputs.others)


def _name(row: dict[str, Any]) -> str:
    return row["audio_filepath"] + (f" at {row['offset']:g} s" if row.get("offset") else "")


def _cells(row: dict[str, Any], shown: dict[str, tuple[str, str]]) -> list[str]:
    return [
        "-" if row.get(key) is None else form.format(row[key]) for key, (_, form) in shown.items()
    ]
