"""Workers on a Dask distributed cluster that shares this machine's files."""

import functools
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

from unhiss.errors import UnhissError, import_extra

Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 3
_SECONDS_BETWEEN_COUNTS = 2


class Cluster:
    def __init__(self, address: str) -> None:
        self._address, self._dask = address, import_extra("distributed", "cluster")
        try:
            self._client = self._dask.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise UnhissError(
                f"{address}: no Dask scheduler answers; give the address that "
                "`dask scheduler` prints, as in tcp://HOST:8786"
            ) from error
        self._executor = self._client.get_executor(pure=False)
        self._count_threads()
        if not self._threads:
            warnings.warn(f"{address} has no workers yet; waiting for one.", stacklevel=2)

    def capacity(self) -> int:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:  # workers come and go
            self._count_threads()
        return 4 * max(self._threads, 1)

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Future[Result]:
        if self._client.status != "running":
            raise self._lost()
        # Dask would look inside bare arguments for its own tasks and keys.
        return self._executor.submit(functools.partial(function, *arguments))

    def has_killed_worker(self, future: Future[Any], /) -> bool:
        if future.cancelled() or isinstance(future.exception(), CancelledError):
            raise self._lost()
        error = future.exception()
        # The scheduler unpickles each job too, and wraps what goes wrong there.
        for cause in (error, error and error.__cause__):
            if isinstance(cause, ImportError):
                raise UnhissError(
                    f"{self._address}: the cluster cannot load the job ({cause}); install unhiss "
                    "and any stage of your own on the scheduler and every worker"
                ) from error
        return isinstance(error, self._dask.KilledWorker)

    def close(self) -> None:
        self._client.close()

    def _count_threads(self) -> None:
        try:
            self._threads: int = sum(self._client.nthreads().values())
        except (OSError, AttributeError) as error:  # a client that is cut off has no `scheduler`
            raise self._lost() from error
        self._counted = time.monotonic()

    def _lost(self) -> UnhissError:
        return UnhissError(f"{self._address}: lost the scheduler; run the command again to go on")
