"""Running a function on many files, so that no file can stop the rest."""

import functools
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from unhiss.batch.inputs import FileJob
from unhiss.batch.workers import Workers
from unhiss.errors import FileError, UnhissError

Result = TypeVar("Result")

_BYTES_TO_OPEN = 20_000  # as much sound as could be done in the time that any file costs


def map_files(
    function: Callable[..., Result],
    jobs: Iterable[FileJob],
    workers: Workers,
    progress: Callable[[float, float], object] | None = None,
) -> Generator[tuple[FileJob, Result | FileError]]:
    """Each job, in order, with `function(path)` or `function(path, partner)`, or its error.

    `progress` is given the work done and in all, by size; `jobs` is then gone through twice.
    """
    total, done = sum(map(_work, jobs)) if progress else 0, 0

    def advance(job: FileJob, _: object) -> None:
        nonlocal done
        if progress:
            done += _work(job)
            progress(done, max(done, total))

    here = Path.cwd() if workers.scheduler else Path()  # a cluster has its own working folder
    with closing(workers.map(functools.partial(_run, function, here), jobs, advance)) as outcomes:
        for job, outcome in outcomes:
            yield job, _named(outcome, job, here) if isinstance(outcome, UnhissError) else outcome


def _named(error: UnhissError, job: FileJob, here: Path) -> FileError:
    """The error, starting with the recording's name as the user gave it."""
    cause = str(error).removeprefix(f"{here / job.path}: ").removeprefix(f"{job.path}: ")
    return FileError(f"{job.path}: {cause}")


def _run(function: Callable[..., Result], here: Path, job: FileJob) -> Result:
    if job.error:
        raise job.error
    try:
        return function(*(here / path for path in (job.path, job.partner) if path), *job.arguments)
    except UnhissError:
        raise
    except MemoryError:
        raise FileError("out of memory") from None
    except Exception as error:
        raise FileError(f"failed with {error!r}") from error


def _work(job: FileJob) -> int:
    try:
        return _BYTES_TO_OPEN + job.path.stat().st_size
    except (OSError, ValueError):  # the last: a manifest may name what no file could be called
        return _BYTES_TO_OPEN
