"""Digests of what decides an output: files, the package and settings."""

import functools
import hashlib
import json
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unhiss.errors import FileError
from unhiss.paths import PathLike, os_errors


def file_digest(path: PathLike) -> str:
    with os_errors(path, "read"):
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise FileError(f"{path}: is not a plain file")
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def package_digest() -> str:
    """The code and the shipped models: two builds of one version may differ."""
    package = Path(__file__).parent.parent
    files = (path for path in package.rglob("[!.]*") if path.suffix in (".py", ".npz"))
    return _digest(sorted(map(file_digest, files)))


def settings_digest(settings: dict[str, Any]) -> str:
    """Of plain data, as `describe` gives. A file that it names counts by its content."""
    return _digest([package_digest(), sorted(_leaves(settings, ""))])


def _leaves(table: dict[str, Any], path: str) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}{key}.")
        elif key == "stage":
            module = sys.modules.get(value.rpartition(":")[0])  # of a user's own stage
            source = getattr(module, "__file__", None)
            yield path + key, value + (file_digest(source) if source else "")
        elif isinstance(value, Path) or (isinstance(value, str) and os.path.isfile(value)):  # noqa: PTH113
            yield path + key, file_digest(value)
        else:
            yield path + key, repr(float(value) if type(value) is int else value)


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
