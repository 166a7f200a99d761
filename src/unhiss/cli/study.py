"""`unhiss study`."""

from pathlib import Path
from typing import Annotated

import typer

from unhiss.cli.console import print_table, printable, progress_bar, say
from unhiss.cli.options import Jobs, Overwrite, Scheduler


def study(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME_OR_FILE",
            help="A TOML file, or parchami2015, trawicki2014, multistage2021 or blind-snr.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER")],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Holds the recordings. By default, the file's own folder; without it, a built-in"
            " study runs as a short demonstration.",
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    redraw: Annotated[
        bool, typer.Option("--redraw", help="Only draw again, from the results in the folder.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Run an experiment, and write a CSV file and a page. Run it again to resume."""
    from unhiss.batch.workers import Workers
    from unhiss.studies import load_study, outputs, run_study
    from unhiss.studies.study_file import BUILT_IN

    chosen = load_study(name)
    if data is None and name not in BUILT_IN:
        data = Path(name).parent
    with progress_bar(chosen.title) as bar:
        tenths: set[int] = set()

        def progress(done: int, total: int) -> None:
            bar(done, total)
            if (tenth := 10 * done // total) not in tenths:  # a log has no bar
                tenths.add(tenth)
                say(f"{done} of {total} jobs done")

        report = run_study(
            chosen,
            data,
            output,
            workers=Workers(jobs, scheduler),
            overwrite=overwrite,
            redraw=redraw,
            progress=progress,
        )
    for notice in report.notices:
        say(notice)
    if report.claims:
        claims = [(index, one.verdict, one.text) for index, one in enumerate(report.claims, 1)]
        print_table(["", "Verdict", "Claim"], claims, text_columns=3)
    print(printable(output / outputs.PAGE))
