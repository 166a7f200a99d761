"""Compiled kernels on disk. Whatever goes wrong there costs a compilation, and nothing more.

Numba's own cache fails for good on a torn file or a full disk, will not read a folder that it
cannot write, and has an index that processes can mix up. Here each entry is one file, named after
all that it depends on, which starts with its checksum.
"""

import functools
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from unhiss.errors import FileError
from unhiss.paths import atomic, make_folder

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):  # type: ignore[misc]
    """For a `function` whose qualified name changes when its sources do."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, Path(function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for file in self._files(signature, context.codegen()):
            stored_signature, compiled = _read(file)
            if stored_signature == signature:  # two classes may have one name
                return CompileResult._rebuild(context, *compiled)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            return
        entry, failures = dumps((signature, result._reduce())), []
        for file in self._files(signature, result.codegen):
            try:
                make_folder(file.parent)
                with atomic(file) as partial:
                    partial.write_bytes(hashlib.sha256(entry).digest() + entry)
                return
            except FileError as error:
                failures.append(getattr(error.__cause__, "strerror", None) or "read-only")
        _warn_once(failures[0].lower() if failures else "no folder for it")

    def _files(self, signature: Any, codegen: Any) -> list[Path]:
        function, processor = self._function, codegen.magic_tuple()
        name = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        key = repr((name, signature, processor, numba.__version__, sys.version))
        file = f"{function.__name__}.{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"
        return [folder / file for folder in _folders(self._source)]


def _folders(source: Path) -> list[Path]:
    """All are read. The first that takes an entry is written."""
    users = Path(user_cache_dir("unhiss", appauthor=False))
    folders = [users] if users.is_absolute() else []  # a user may have no home
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "unhiss"), *folders]
    if getattr(sys, "frozen", False):  # its own folder may be signed, or gone when it exits
        return folders
    return [source.parent / "__pycache__", *folders]


def _read(file: Path) -> tuple[Any, Any]:
    with suppress(OSError, ImportError, AttributeError):  # the last two: a class in it has gone
        data = file.read_bytes()
        checksum, entry = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == hashlib.sha256(entry).digest():
            return pickle.loads(entry)
    return None, None


@functools.cache
def _warn_once(cause: str) -> None:
    logging.getLogger("unhiss").warning(
        "Compiled code cannot be cached (%s), so every run will compile it again; "
        "set NUMBA_CACHE_DIR to a folder that can be written.",
        cause,
    )
