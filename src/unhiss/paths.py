"""Output files that appear whole or not at all, and errors that name their file."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import BinaryIO

from unhiss.errors import FileError

PathLike = str | os.PathLike[str]
Sources = Iterable[PathLike | BinaryIO]


@contextmanager
def atomic(path: PathLike, *, overwrite: bool = True, made_from: Sources = ()) -> Iterator[Path]:
    """Give a hidden, empty file beside `path`, which becomes `path` if the block succeeds.

    Otherwise it is removed, and an older `path` stays as it was. A link is replaced, never the
    file that it points to. Nobody gets to read the result who cannot read the files that it is
    `made_from`. An `OSError` becomes a `FileError` that names `path`.

        with atomic("scores.csv") as partial:
            partial.write_text(table, encoding="utf-8")
    """
    with os_errors(path, "written"):
        final, sources = entry(path), list(made_from)
        if not final.parent.exists():
            raise FileError(f"{path}: cannot be written: its folder does not exist")
        check_replaceable(path, overwrite)
        _check_linked_folder(Path(path), sources)
        partial = final.with_name(f".unhiss-{name_digest(final)}-{os.urandom(6).hex()}.part")
        try:
            _create(partial, final, sources)
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            check_replaceable(path, overwrite)
            partial.replace(final)
        finally:
            with suppress(OSError):
                partial.unlink()


def check_replaceable(path: PathLike, overwrite: bool) -> None:
    """Refuse what `atomic` would, before the work that makes the output."""
    file = Path(path)
    is_device = absolute(file).parent == Path("/dev")  # /dev/stdout may be a link to a plain file
    if is_device or (file.exists() and not file.is_file()):
        raise FileError(f"{path}: is a folder or a device; name a file to write")
    if not os.path.lexists(file):
        return
    if not overwrite:
        raise FileError(f"{path}: already exists; choose another name, or pass --overwrite")
    # A rename ignores the file's own permissions, and so does `access` for root.
    if not file.is_symlink() and not (file.stat().st_mode & 0o222 and os.access(file, os.W_OK)):
        raise FileError(f"{path}: is read-only; choose another name, or make it writable")


def _check_linked_folder(path: Path, sources: Sources) -> None:
    """A folder that is a link must not lead to a source that was named in another way."""
    if not path.parent.is_symlink() or not os.path.lexists(path):
        return
    for source in (Path(one) for one in sources if isinstance(one, str | os.PathLike)):
        if entry(path) == real(source) and entry(path.parent) != entry(source.parent):
            raise FileError(f"{path}: is {source}, by way of a link; choose another folder")


def _create(partial: Path, older: Path, sources: Sources) -> None:
    """With the permissions of the `older` file or of a new one, less any that a source denies."""
    readers = {(status.st_mode, status.st_gid) for status in _statuses(sources)}
    allowed = 0o777
    for mode, _ in readers:
        allowed &= 0o700 | 0o070 * bool(mode & stat.S_IRGRP) | 0o007 * bool(mode & stat.S_IROTH)
    is_replacing = older.is_file() and not older.is_symlink()
    wanted = allowed & (older.stat().st_mode if is_replacing else 0o666)
    partial.touch(wanted | 0o600, exist_ok=False)
    made = partial.stat()
    if not is_replacing:
        wanted &= made.st_mode
    if any(group != made.st_gid and not mode & stat.S_IROTH for mode, group in readers):
        wanted &= 0o700
    with suppress(PermissionError):  # a memory card has no permissions
        partial.chmod(wanted)


def _statuses(sources: Sources) -> Iterator[os.stat_result]:
    """Of those that are plain files: a pipe's permissions say nothing of what flows through it."""
    for source in sources:
        with suppress(OSError, AttributeError):  # a file object need not have a descriptor
            is_named = isinstance(source, str | os.PathLike)
            status = os.stat(source if is_named else source.fileno())  # type: ignore[arg-type, union-attr]  # noqa: PTH116
            if stat.S_ISREG(status.st_mode):
                yield status


def partials(folder: Path) -> Iterator[tuple[str, Path]]:
    """The unfinished files of `atomic` in `folder`, each after the `name_digest` of its output."""
    return ((file.name.split("-")[1], file) for file in folder.glob(".unhiss-*-*.part"))


def name_digest(path: Path) -> str:
    """Stands for a file in the name of another, however long its own is."""
    return hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]


def make_folder(folder: Path) -> None:
    with os_errors(folder, "written"):
        folder.mkdir(parents=True, exist_ok=True)


def absolute(path: PathLike) -> Path:
    """Without `..`, and with links left as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def real(path: PathLike) -> Path:
    """With every link followed. Unlike `Path.resolve`, it takes a loop of them."""
    return Path(os.path.realpath(path))


def entry(path: PathLike) -> Path:
    """The name in a folder that writing to `path` replaces: `real`, but for a link at its end."""
    path = Path(path)
    return real(path) if path.name in ("", "..") else real(path.parent) / path.name


def common_folder(folders: Iterable[Path]) -> Path | None:
    """The smallest that holds them all. On two Windows drives there is none."""
    try:
        return Path(os.path.commonpath(list(folders)))
    except ValueError:
        return None


def drive_as_folder(path: PurePath) -> Path:
    """An absolute path as a relative one: `D:/takes` becomes `D/takes`."""
    return Path(*re.findall(r"[^\\/:?]+", path.drive), *path.parts[1:])


def can_seek(file: BinaryIO) -> bool:
    """On Windows, a pipe says that it can."""
    with suppress(OSError, AttributeError):  # a file object need not have a descriptor
        if stat.S_ISFIFO(os.fstat(file.fileno()).st_mode):
            return False
    return file.seekable()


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
