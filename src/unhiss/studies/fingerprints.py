"""Digests that change when a result would, so that a stale one is never taken as done."""

import dataclasses
import functools
import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from unhiss.batch.fingerprint import file_digest
from unhiss.stages.base import Stage

_PACKAGE = Path(__file__).parent.parent


class Fingerprints:
    """Digests of jobs and studies. Each file is read once."""

    def __init__(self) -> None:
        self._content = functools.cache(file_digest)
        self._source: Callable[[type], str] = functools.cache(_source)

    def of(self, value: object) -> str:
        return hashlib.sha256(json.dumps(value, default=self._plain).encode()).hexdigest()[:24]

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


def _source(kind: type) -> str:
    """The name of a class of ours. A user's own may be edited between runs."""
    file = getattr(inspect.getmodule(kind), "__file__", None)
    is_own = file is not None and not Path(file).is_relative_to(_PACKAGE)
    return kind.__qualname__ + (file_digest(str(file)) if is_own else "")
