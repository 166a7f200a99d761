"""`--report`. Its modules are slow to import, so they load only when it is given."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unhiss.batch.enhancing import Enhancement
from unhiss.batch.inputs import FileJob, Inputs, absolute
from unhiss.cli.console import progress_bar, say
from unhiss.enhancement.files import enhance_file, file_filter
from unhiss.paths import os_errors

if TYPE_CHECKING:
    from unhiss.audio import Written
    from unhiss.report import Report

Option = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Write a page to hear and see the result."),
]
Page = AbstractContextManager["Report | None"]


@contextmanager
def page(
    path: Path | None,
    overwrite: bool,
    method: str,
    changes: list[str] | None = None,
    max_reduction_db: float | None = None,
    folder: Path | None = None,
) -> Iterator["Report | None"]:
    """The report to fill, if one was asked for. It may go in the outputs' new `folder`."""
    if path is None:
        yield None
        return
    from unhiss.report import new_report

    if folder and absolute(folder) == absolute(path.parent):
        with os_errors(folder, "made"):
            folder.mkdir(parents=True, exist_ok=True)
    with new_report(path, overwrite=overwrite) as report:
        # A setting's value may be a path, and the page is for showing to others.
        report.facts.append(f"method {method}" + ", with changed settings" * bool(changes))
        if max_reduction_db is not None:
            report.facts.append(f"noise lowered by at most {max_reduction_db:g} dB")
        yield report
    say(f"Report: {path}")


def enhancer(report: "Report | None") -> "Callable[..., Written]":
    if report is None:
        return enhance_file
    from unhiss.report.enhancing import enhance_shown

    return partial(enhance_shown, report)


def add_sample(
    report: "Report | None", inputs: Inputs, jobs: Iterable[FileJob], settings: Enhancement
) -> None:
    if report is None:
        return
    from unhiss.report import enhancing

    options = settings.method, settings.max_reduction_db, settings.noise
    paths = (job.path for job in jobs if not job.error and job.path.is_file())
    files = [(inputs.relative(path).as_posix(), path) for path in paths]
    with progress_bar("Making the report"):
        enhancing.add_sample(report, files, lambda path: file_filter(path, *options))


def add_separated(report: "Report | None", source: Path, talkers: list[Path]) -> None:
    if report is not None:
        from unhiss.report import separating

        separating.add_separated(report, source, talkers)
