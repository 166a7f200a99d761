"""`--report`. Its modules are slow to import, so they load only when it is given."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unhiss.audio import Track
from unhiss.batch.enhancing import Enhancement
from unhiss.batch.inputs import FileJob, Inputs
from unhiss.cli.console import progress_bar, say
from unhiss.enhancement.files import enhance_file, file_filter
from unhiss.paths import Sources, absolute, make_folder

if TYPE_CHECKING:
    from unhiss.audio import Written
    from unhiss.report import Report

Option = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Write a page to hear and see the result."),
]
Page = AbstractContextManager["Report | None"]

# What the page says of each option that is given. Never a path: it is for showing to others.
_FACTS = {
    "max_reduction_db": "noise lowered by at most {:g} dB",
    "link": "channels linked",
    "track": "sound track {}",
}


def facts(method: str, changes: list[str] | None, options: Mapping[str, Any]) -> list[str]:
    given = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    return [
        f"method {method}" + ", with changed settings" * bool(changes),
        *(fact.format(given[name]) for name, fact in _FACTS.items() if name in given),
        *["echo kept"] * (options.get("dereverb") is False),
    ]


@contextmanager
def page(
    path: Path | None,
    overwrite: bool,
    facts: list[str],
    made_from: Sources,
    folder: Path | None = None,
) -> Iterator["Report | None"]:
    """The report to fill, if one was asked for. It may go in the outputs' new `folder`."""
    if path is None:
        yield None
        return
    from unhiss.report import new_report

    if folder and absolute(folder) == absolute(path.parent):
        make_folder(folder)
    with new_report(path, overwrite=overwrite, made_from=made_from) as report:
        report.facts += facts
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

    paths = (job.path for job in jobs if not job.error and job.path.is_file())
    files = [(inputs.relative(path).as_posix(), path) for path in paths]
    with progress_bar("Making the report"):
        enhancing.add_sample(
            report,
            files,
            lambda path: file_filter(path, **settings.options),
            settings.options.get("track"),
        )


def add_separated(report: "Report | None", source: Path, talkers: list[Path], track: Track) -> None:
    if report is not None:
        from unhiss.report import separating

        separating.add_separated(report, source, talkers, track)
