"""What the commands that take many files share: progress, messages, rows and the summary."""

import functools
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from pathlib import Path
from typing import Self, TypeVar

import typer

from unhiss.batch.files import map_files
from unhiss.batch.inputs import FileJob
from unhiss.batch.tables import csv_writer
from unhiss.batch.workers import Workers
from unhiss.cli.console import progress_bar, say, shows_progress
from unhiss.errors import FileError

Result = TypeVar("Result")

_MOST_NAMED = 5


class Run:
    """One pass over many files. Failures are told, counted and given a row as they happen.

    with Run(["path", "db", "error"], csv, as_json, overwrite) as run:
        for job, estimate in run.map("Estimating", estimate_file, inputs, workers):
            run.add("estimated", {"path": job.path, "db": estimate.db})
    run.finish(inputs.others)
    """

    def __init__(
        self,
        columns: Sequence[str],
        csv: Path | None = None,
        as_json: bool = False,
        overwrite: bool = False,
        is_own_csv: Callable[[], bool] = lambda: False,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._remarks: Counter[str] = Counter()
        self._failed: list[Path] = []
        self.on_failure: Callable[[FileJob, FileError], object] = lambda job, error: None
        self._columns, self._as_json, self._cleanup = columns, as_json, ExitStack()
        self._write_row = csv and self._cleanup.enter_context(
            csv_writer(csv, columns, overwrite=overwrite, is_own=is_own_csv)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.__exit__(*exception)  # type: ignore[arg-type]

    def map(
        self, label: str, function: Callable[..., Result], jobs: Iterable[FileJob], workers: Workers
    ) -> Iterator[tuple[FileJob, Result]]:
        """The jobs that succeed, in order, with their results: see `map_files`."""
        return self._successes(self.outcomes(label, function, jobs, workers))

    def here(
        self, label: str, function: Callable[..., Result], jobs: Iterable[FileJob]
    ) -> Iterator[tuple[FileJob, Result]]:
        """The same in this process, for a `function` that tells of its own `progress`."""
        return self._successes(self.outcomes(label, function, jobs, None))

    def outcomes(
        self,
        label: str,
        function: Callable[..., Result],
        jobs: Iterable[FileJob],
        workers: Workers | None,
    ) -> Iterator[tuple[FileJob, Result | FileError]]:
        """Every job of `map`, or with no `workers` of `here`. The caller deals with failures."""
        progress = self._cleanup.enter_context(progress_bar(label))
        if workers:
            outcomes = map_files(function, jobs, workers, progress if shows_progress() else None)
        else:
            outcomes = map_files(functools.partial(function, progress=progress), jobs, Workers(1))
        return self._cleanup.enter_context(closing(outcomes))

    def _successes(
        self, outcomes: Iterator[tuple[FileJob, Result | FileError]]
    ) -> Iterator[tuple[FileJob, Result]]:
        for job, outcome in outcomes:
            if isinstance(outcome, FileError):
                self.fail(job.path, outcome)
                self.on_failure(job, outcome)
            else:
                yield job, outcome

    def add(self, outcome: str, *rows: Mapping[str, object]) -> None:
        """Count a file under `outcome`, and write its rows."""
        self.counts[outcome] += 1
        for row in rows:
            self._write(row)

    def _write(self, row: Mapping[str, object]) -> None:
        if self._write_row:
            self._write_row(row)
        if self._as_json:
            line = json.dumps({key: row[key] for key in self._columns if key in row}, default=str)
            with suppress(BrokenPipeError) if self._write_row else nullcontext():  # finish the CSV
                print(line, flush=True)

    def remark(self, sentence: str) -> None:
        """Something to say of this file, and perhaps of thousands: it is said once, at the end."""
        self._remarks[sentence] += 1

    def fail(self, path: Path, error: FileError, row: Mapping[str, object] | None = None) -> None:
        say(f"unhiss: {error}")
        if len(self._failed) < _MOST_NAMED and path not in self._failed:
            self._failed.append(path)
        row = {"path": path, "outcome": "failed"} if row is None else row
        self.add("failed", {**row, "error": str(error)})

    def finish(self, others: int = 0, ignored_kinds: Mapping[str, int] | None = None) -> None:
        """Sum up, unless there was just one file, and end with status 1 if any failed."""
        for sentence, count in self._remarks.items():
            total = self.counts.total()
            say(sentence if count == total else f"In {count} of {total} files: {sentence}")
        failed = self.counts["failed"]
        parts = [
            f"{count} {name}" for name, count in sorted(self.counts.items()) if name != "failed"
        ]
        if failed:
            names = ", ".join(map(str, self._failed)) + ", …" * (failed > _MOST_NAMED)
            parts.append(f"{failed} failed ({names})")
        left = {"other file": others, **(ignored_kinds or {})}
        ignored = [f"{count} {kind}{'s' * (count > 1)}" for kind, count in left.items() if count]
        if self.counts.total() != 1 or ignored or "skipped" in self.counts:
            summary = ", ".join(parts) or "No audio or video files"
            say(f"{summary}; ignored {' and '.join(ignored)}." if ignored else f"{summary}.")
        if failed:
            raise typer.Exit(1)
