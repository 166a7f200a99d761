"""Digests that change when a result would, so that a stale one is never taken as done."""

import dataclasses
import functools
import hashlib
import inspect
import json
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from unhiss.errors import FileError
from unhiss.paths import PathLike, os_errors
from unhiss.sources import PACKAGE, sources_digest
from unhiss.stages.base import Stage


def file_digest(path: PathLike) -> str:
    with os_errors(path, "read"):
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise FileError(f"{path}: is not a plain file")
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def package_digest() -> str:
    """The code and the shipped models: two builds of one version may differ."""
    return sources_digest(file for file in PACKAGE.rglob("[!.]*") if file.suffix in (".py", ".npz"))


class Fingerprints:
    """Digests of settings and jobs. A file counts by its content, and is read once."""

    def __init__(self) -> None:
        self.files: dict[Path, str] = {}  # the digest of each that a value has named

    def of(self, value: object) -> str:
        return hashlib.sha256(json.dumps(value, default=self._plain).encode()).hexdigest()[:24]

    def _plain(self, value: Any) -> object:
        if isinstance(value, Path):
            if value not in self.files and value.is_file():
                self.files[value] = file_digest(value)
            return self.files.get(value, str(value))
        if isinstance(value, Mapping):
            return dict(value)
        if not dataclasses.is_dataclass(value):
            return repr(value)
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        if isinstance(value, Stage):  # its text may name a file, such as a model
            fields = [Path(one) if isinstance(one, str) else one for one in fields]
        return [self._class_name(type(value)), *fields]

    def _class_name(self, kind: type) -> str:
        """With a digest of its module if that is the user's, who may edit it between runs."""
        file = getattr(inspect.getmodule(kind), "__file__", None)
        is_users = file is not None and not Path(file).is_relative_to(PACKAGE)
        return f"{kind.__qualname__}{self._plain(Path(str(file))) if is_users else ''}"
