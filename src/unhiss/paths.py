"""Output files that appear whole or not at all, and errors that name their file."""

import hashlib
import os
import shutil
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unhiss.errors import FileError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike, *, overwrite: bool = True) -> Iterator[Path]:
    """Give a hidden, empty file beside `path`, which becomes `path` if the block succeeds.

    Otherwise it is removed, and an older `path` stays as it was. An `OSError` becomes a
    `FileError` that names `path`.

        with atomic("scores.csv") as partial:
            partial.write_text(table, encoding="utf-8")
    """
    with os_errors(path, "written"):
        final = Path(os.path.realpath(path))  # a link keeps pointing at the file
        if not final.parent.exists():
            raise FileError(f"{path}: cannot be written: its folder does not exist")
        check_replaceable(path, overwrite)
        partial = final.with_name(f".unhiss-{name_digest(final)}-{os.urandom(6).hex()}.part")
        try:
            partial.touch(exist_ok=False)
            if final.exists():
                shutil.copymode(final, partial)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            check_replaceable(path, overwrite)
            partial.replace(final)
        finally:
            with suppress(OSError):
                partial.unlink()


def remove_partials(folder: Path, digests: Container[str]) -> None:
    """Remove what killed processes left in `folder` of the outputs with these `name_digest`s."""
    for partial in folder.glob(".unhiss-*-*.part"):
        if partial.name.split("-")[1] in digests:
            with suppress(OSError):
                partial.unlink()


def name_digest(path: Path) -> str:
    """Stands for a file in the name of another, however long its own is."""
    return hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]


@contextmanager
def os_errors(name: object, verb: str) -> Iterator[None]:
    """Turn the system's refusals into `FileError`. A closed pipe is the caller's to handle."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise refused(name, verb, error) from error


def refused(name: object, verb: str, error: Exception) -> FileError:
    cause = str(getattr(error, "strerror", None) or error).lower()
    return FileError(f"{name}: cannot be {verb}: {cause}")


def check_replaceable(path: PathLike, overwrite: bool) -> None:
    """Refuse what `atomic` would, before the work that makes the output."""
    if Path(path).exists() and not Path(path).is_file():
        raise FileError(f"{path}: is a folder or a device; name a file to write")
    if not overwrite and os.path.lexists(path):
        raise FileError(f"{path}: already exists; choose another name, or pass --overwrite")
