"""`--report`. Its modules are slow to import, so they load only when it is given."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unhiss.audio import Track
from unhiss.batch.enhancing import Enhancement
from unhiss.batch.inputs import FileJob, Inputs
from unhiss.cli.console import say
from unhiss.cli.corpus import Run
from unhiss.enhancement.cleaning import Cleaning
from unhiss.enhancement.options import Options
from unhiss.paths import Sources, absolute, make_folder
from unhiss.separation.files import Separated

if TYPE_CHECKING:
    from unhiss.report import Report
    from unhiss.report.corpus import CorpusReport

Option = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Write a page to hear and see the result."),
]
Page = AbstractContextManager["Report | None"]


def facts(method: str, changes: list[str] | None, options: Options, track: Track) -> list[str]:
    """What the page says of the options. Never a path: it is for showing to others."""
    most = options.max_reduction_db
    return [
        f"method {method}" + ", with changed settings" * bool(changes),
        *([] if most is None else [f"noise lowered by at most {most:g} dB"]),
        *["channels linked"] * options.link,
        *[f"sound track {track}"] * bool(track),
        *["echo kept"] * (options.dereverb is False),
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


@contextmanager
def watching(report: "Report | None", cleaning: Cleaning, name: str) -> Iterator[None]:
    """Adds the recording that `cleaning` writes within the block."""
    if report is None:
        yield
        return
    from unhiss.report.enhancing import Surveys

    surveys = Surveys()
    surveys.watch(cleaning)
    yield
    surveys.finish(cleaning)
    surveys.add_to(report, name)


def for_corpus(
    report: "Report | None",
    run: Run,
    inputs: Inputs,
    jobs: Iterable[FileJob],
    enhancement: Enhancement,
) -> "CorpusReport | None":
    """Has `run` tell it of failures, and `enhancement` keep each file's share of the passages."""
    if report is None:
        return None
    from unhiss.report.corpus import CorpusReport
    from unhiss.report.survey import MAX_PASSAGES

    corpus = CorpusReport(report)
    enhancement.passages = MAX_PASSAGES // max(len([*itertools.islice(jobs, MAX_PASSAGES)]), 1)
    run.on_failure = lambda job, error: corpus.add_failure(
        inputs.relative(job.path).as_posix(), error, job.path, job.partner
    )
    return corpus


def add_separated(report: "Report | None", source: Path, written: Separated, track: Track) -> None:
    if report is not None:
        from unhiss.report import separating

        separating.add_separated(report, source, written.paths, track, written.turns)
