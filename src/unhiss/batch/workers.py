"""The one way to run many jobs: in this process, in local processes, or on a Dask cluster."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from unhiss.cores import usable_cores
from unhiss.errors import SettingError, UnhissError

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_HELD = 4096  # results that may wait for an earlier, slower job


class Pool(Protocol):
    """Somewhere to run jobs. `capacity` of them, unfinished, keep all its workers busy."""

    def capacity(self) -> int: ...

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Future[Result]: ...

    def has_killed_worker(self, future: Future[Any], /) -> bool:
        """Whether this finished job has no result because a worker died while it was in flight."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Workers:
    """Where jobs run: in `jobs` local processes, or on the Dask cluster at `scheduler`.

    `jobs=None` is every core that this process may use, and 1 is this process itself. Other
    processes import the main script, which so needs an `if __name__ == "__main__"` guard.

    >>> list(Workers(jobs=1).map(abs, [-2, 3]))
    [(-2, 2), (3, 3)]
    """

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise SettingError(f"jobs must be 1 or more, not {self.jobs}")

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Iterable[Job],
        on_finish: Callable[[Job, Result | UnhissError], object] = lambda job, outcome: None,
    ) -> Generator[tuple[Job, Result | UnhissError]]:
        """Each job with its outcome, in order: its result, or the `UnhissError` that it raised.

        `function`, jobs and results must pickle. Jobs are drawn only as workers need them. One
        whose worker dies is run again, and fails only if it kills a worker when it runs alone.
        `on_finish` hears of each outcome at once, in any order, as a progress bar wants.
        """
        jobs = iter(jobs)
        first = list(itertools.islice(jobs, 2))
        jobs, processes = itertools.chain(first, jobs), self.jobs or usable_cores()
        pool: Pool
        if self.scheduler:
            from unhiss.batch.cluster import Cluster

            pool = Cluster(self.scheduler)
        elif processes > 1 and len(first) > 1:
            from unhiss.batch.processes import Processes

            pool = Processes(processes)
        else:
            for job in jobs:
                on_finish(job, outcome := _attempt(function, job))
                yield job, outcome
            return
        with closing(pool):
            yield from _in_order(pool, function, jobs, on_finish)


def _attempt(function: Callable[[Job], Result], job: Job) -> Result | UnhissError:
    try:
        return function(job)
    except UnhissError as error:
        return error


def _in_order(
    pool: Pool,
    function: Callable[[Job], Result],
    jobs: Iterator[Job],
    on_finish: Callable[[Job, Result | UnhissError], object],
) -> Iterator[tuple[Job, Result | UnhissError]]:
    numbered, turn = enumerate(jobs), 0
    running: dict[Future[Result | UnhissError], tuple[int, Job]] = {}
    held: dict[int, tuple[Job, Result | UnhissError]] = {}
    suspects: deque[tuple[int, Job]] = deque()
    while True:
        is_alone = bool(suspects) and not running
        room = 0 if suspects or len(held) > _MOST_HELD else max(0, pool.capacity() - len(running))
        for number, job in [suspects.popleft()] if is_alone else itertools.islice(numbered, room):
            running[pool.submit(_attempt, function, job)] = number, job
        if not running:
            return
        while not (done := wait(running, 0.5, FIRST_COMPLETED).done):
            pass  # on Windows, Ctrl-C does not cut a wait short
        for future in done:
            number, job = running.pop(future)
            if not pool.has_killed_worker(future):
                held[number] = job, future.result()
            elif is_alone:
                held[number] = job, UnhissError("its worker died, perhaps for lack of memory")
            else:
                suspects.append((number, job))
                continue
            on_finish(*held[number])
        while turn in held:
            yield held.pop(turn)
            turn += 1
