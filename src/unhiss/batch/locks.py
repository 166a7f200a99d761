"""One writer at a time for each output, so that several runs can share a folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from unhiss.errors import FileError
from unhiss.paths import name_digest, os_errors, partials

HIDDEN = ".unhiss"  # the folder of locks and receipts, beside the outputs


@contextmanager
def locked(output: Path, *, wait: bool = True) -> Iterator[None]:
    """Keep other processes from `output`. The system lifts the lock of one that is killed."""
    from filelock import FileLock  # slow to import, and a run on one file needs none

    place = output.parent / HIDDEN / f".{name_digest(output)}.lock"
    with os_errors(output, "written"):
        place.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(place, blocking=wait).acquire()
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # FileLock starts again if it gets a file that was removed
                place.unlink()


def remove_partials(folder: Path, outputs: Mapping[str, Path]) -> None:
    """Remove what killed processes left of `outputs`, which are given by their `name_digest`."""
    for digest, partial in partials(folder):
        if digest in outputs:
            with suppress(OSError, FileError), locked(outputs[digest], wait=False):
                partial.unlink()
