"""Digests that change when a result would, so that a stale one is never taken as done."""

import dataclasses
import functools
import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from unhiss.audio.files import os_errors
from unhiss.stages.base import Stage

_PACKAGE = Path(__file__).parent.parent
_NOT_COMPUTING = {"batch", "cli", "listening", "pages", "report"}


class Fingerprints:
    """Digests of jobs and studies. Each file is read once."""

    def __init__(self) -> None:
        self._content = functools.cache(_content)
        self._source: Callable[[type], str] = functools.cache(_source)

    def of(self, value: object) -> str:
        return hashlib.sha256(json.dumps(value, default=self._plain).encode()).hexdigest()[:24]

    def of_unhiss(self) -> str:
        """A digest of the code and models that results depend on."""
        files = [
            file
            for file in sorted(_PACKAGE.rglob("*"))
            if file.suffix in (".py", ".npz")
            if file.relative_to(_PACKAGE).parts[0] not in _NOT_COMPUTING
        ]
        return self.of(files)

    def _plain(self, value: Any) -> object:
        if isinstance(value, Path):
            return self._content(value) if value.is_file() else str(value)
        if isinstance(value, Mapping):
            return dict(value)
        if not dataclasses.is_dataclass(value):
            return repr(value)
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        if isinstance(value, Stage):  # its text may name a file, such as a model
            fields = [Path(one) if isinstance(one, str) else one for one in fields]
        return [self._source(type(value)), *fields]


def _content(path: Path) -> str:
    with os_errors(path, "read"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _source(kind: type) -> str:
    """The name of a class of ours. A user's own may be edited between runs."""
    file = getattr(inspect.getmodule(kind), "__file__", None)
    is_own = file is not None and not Path(file).is_relative_to(_PACKAGE)
    return kind.__qualname__ + (_content(Path(str(file))) if is_own else "")
