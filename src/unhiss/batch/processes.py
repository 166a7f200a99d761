"""Workers on this machine, which never outlive the process that started them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Result = TypeVar("Result")

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SECONDS_TO_TIDY = 2.0
_MOST_ON_WINDOWS = 61  # `ProcessPoolExecutor` refuses more


class Processes:
    def __init__(self, count: int) -> None:
        self._count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
        self._start()

    def capacity(self) -> int:
        return 3 * self._count

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Future[Result]:
        try:
            with _worker_inheritance():
                return self._executor.submit(_run, function, *arguments)
        except BrokenExecutor:
            self.close()
            self._start()
            return self.submit(function, *arguments)

    def has_killed_worker(self, future: Future[Any], /) -> bool:
        return isinstance(future.exception(), BrokenExecutor)

    def close(self) -> None:
        """Stop the workers. Jobs in hand are interrupted, and can remove their partial files."""
        self._lifeline.close()
        self._executor.shutdown(cancel_futures=True)

    def _start(self) -> None:
        # A fork would copy locks that other threads hold, such as a progress bar's.
        context = multiprocessing.get_context("spawn")
        far_end, self._lifeline = context.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(self._count, context, _follow, (far_end,))


@contextmanager
def _worker_inheritance() -> Iterator[None]:
    """A worker that starts here does its algebra on one thread, and leaves Ctrl-C to us."""
    unset = [name for name in _THREAD_COUNTS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    if sys.platform != "win32":
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _follow(lifeline: Connection) -> None:
    """End this worker when the lifeline closes, as it does even if the parent is killed."""

    def watch() -> None:
        wait([lifeline])
        if sys.platform == "win32":  # where `kill` runs no handler
            signal.raise_signal(signal.SIGTERM)
        else:
            os.kill(os.getpid(), signal.SIGTERM)
        threading.Event().wait(_SECONDS_TO_TIDY)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _run(function: Callable[..., Result], *arguments: Any) -> Result:
    """A job in hand is stopped by an exception, so it can tidy up; an idle worker just ends."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)  # a second signal would cut tidying short
        sys.exit(1)

    try:
        signal.signal(signal.SIGTERM, stop)
        return function(*arguments)
    except SystemExit:
        os._exit(1)  # the executor would catch it and go on to the next job
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
