"""From a study to its folder of results."""

from collections.abc import Callable
from pathlib import Path

from pandas import DataFrame

from unhiss.batch.fingerprint import Fingerprints, package_digest
from unhiss.batch.locks import locked
from unhiss.batch.workers import Workers
from unhiss.errors import FileError, UnhissError
from unhiss.paths import PathLike
from unhiss.studies import outputs
from unhiss.studies.journal import Journal
from unhiss.studies.report import Report
from unhiss.studies.study import Job, Row, Study

JOURNAL = "journal.txt"


def run_study(
    study: Study,
    data: PathLike,
    output: PathLike,
    *,
    workers: Workers = Workers(),  # noqa: B008
    overwrite: bool = False,
    redraw: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Run the jobs that the folder `output` has no results for, and write the CSV and the page.

    Replacing the outputs of other settings, data or code takes `overwrite`. `redraw` runs nothing,
    and replaces the outputs from the stored results, even if unhiss has changed since.
    """
    data, output, fingerprints = Path(data).absolute(), Path(output), Fingerprints()
    jobs = study.jobs(data)
    keys, code = [fingerprints.of(job) for job in jobs], package_digest()
    with locked(output / JOURNAL):  # a second run waits, and then finds the jobs done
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
        if not may_replace:
            outputs.check_free(output, outputs.names(report))
        journal.add_written(run)
        outputs.write(output, study, rows, report, fingerprints.files)
    return report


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
