"""From a study to its folder of results."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from pandas import DataFrame

from unhiss.batch.fingerprint import Fingerprints, package_digest
from unhiss.batch.locks import locked
from unhiss.batch.workers import Workers
from unhiss.errors import FileError, SettingError, UnhissError
from unhiss.paths import PathLike
from unhiss.studies import outputs
from unhiss.studies.demonstration import NOTICE, demonstration_data
from unhiss.studies.journal import Journal
from unhiss.studies.report import Report
from unhiss.studies.study import Job, Row, Study

JOURNAL = "journal.txt"


def run_study(
    study: Study,
    data: PathLike | None,
    output: PathLike,
    *,
    workers: Workers = Workers(),  # noqa: B008
    overwrite: bool = False,
    redraw: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Run the jobs that the folder `output` has no results for, and write the CSV and the page.

    Replacing the outputs of other settings, data or code takes `overwrite`. `redraw` runs nothing,
    and replaces the outputs from the stored results, even if unhiss has changed since. With no
    `data`, a built-in study runs as a demonstration.
    """
    with ExitStack() as stack:
        if is_demonstration := data is None:
            study = _demonstration(study)
        data = stack.enter_context(demonstration_data()) if data is None else Path(data).absolute()
        output, fingerprints, jobs = Path(output), Fingerprints(), study.jobs(data)
        keys, code = [fingerprints.of(job) for job in jobs], package_digest()
        stack.enter_context(locked(output / JOURNAL))  # a second run waits, and finds the jobs done
        journal, run = Journal(output / JOURNAL), fingerprints.of([study, keys, code])
        may_replace = overwrite or redraw or journal.last_written == run
        if not may_replace:
            outputs.check_free(output, [outputs.RESULTS, outputs.PAGE])

        finished = journal.rows(None if redraw else code)
        waiting = {key: job for key, job in zip(keys, jobs, strict=True) if key not in finished}
        if waiting and redraw:
            raise FileError(f"{output}: lacks {len(waiting)} of the results; run without --redraw")
        if waiting:
            _run(
                waiting, workers, journal, code, lambda left: progress(len(jobs) - left, len(jobs))
            )
            finished = journal.rows(code)

        rows = [row for key in keys for row in finished[key]]
        report = study.report(DataFrame(rows), data)
        report = replace(report, notices=[NOTICE] if is_demonstration else study.notices(data))
        if not may_replace:
            outputs.check_free(output, outputs.names(report))
        journal.add_written(run)
        outputs.write(output, study, rows, report, fingerprints.files)
    return report


def _demonstration(study: Study) -> Study:
    if not study.demonstration:
        raise SettingError(f"{study.title} needs recordings; name their folder with --data")
    return replace(study, title=f"Demonstration: {study.title}", **study.demonstration)


def _run(
    waiting: dict[str, Job],
    workers: Workers,
    journal: Journal,
    code: str,
    progress: Callable[[int], object],
) -> None:
    left = set(waiting)

    def record(keyed: tuple[str, Job], outcome: list[Row] | UnhissError) -> None:
        if not isinstance(outcome, UnhissError):
            journal.add_rows(keyed[0], code, outcome)
        left.remove(keyed[0])
        progress(len(left))

    progress(len(left))
    outcomes = workers.map(_rows, waiting.items(), record)
    failures = [f"{job}: {one}" for (_, job), one in outcomes if isinstance(one, UnhissError)]
    if failures:
        raise UnhissError(
            f"{failures[0]} ({len(failures)} of {len(waiting)} jobs failed; the rest are kept)"
        )


def _rows(keyed: tuple[str, Job]) -> list[Row]:
    return keyed[1].run()
