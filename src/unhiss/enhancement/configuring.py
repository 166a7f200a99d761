"""Methods to and from plain data, as a study file or a command line gives them."""

import dataclasses
import importlib
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from unhiss import stages
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.method import Method
from unhiss.errors import SettingError, unknown_name
from unhiss.stages.settings import Settings, field_types, options

Kind = TypeVar("Kind", bound=Settings)

STAGES: dict[str, type[Settings]] = {
    re.sub("(?<=.)([A-Z])", r"-\1", name).lower(): kind
    for name, kind in sorted(vars(stages).items())
    if dataclasses.is_dataclass(kind) and isinstance(kind, type) and issubclass(kind, Settings)
    if "start" in vars(kind) or dataclasses.fields(kind)
    if kind is not stages.Stage
}


def configure(method: str | Method, changes: Mapping[str, Any]) -> Method:
    """`method` with some settings changed or stages swapped.

    Args:
        method: A name that `unhiss methods` lists, or a `Method`.
        changes: Keys are dotted paths or nested tables. A stage is given as itself, by its name, or
            as `"module:Class"` for one of your own; in a table, that goes under the key `stage`.

    >>> configure("classic", {"noise": "imcra", "floor.level_db": -15}).floor.level_db
    -15
    """
    return _changed(find_method(method), changes, "")


def describe(settings: str | Settings) -> dict[str, Any]:
    """Every setting as nested tables, from which `configure` makes the same method.

    Args:
        settings: A `Method`, its name, or one of its stages.
    """
    settings = settings if isinstance(settings, Settings) else find_method(settings)
    kind = type(settings)
    names = [name for name, known in STAGES.items() if known is kind]
    stage = names[0] if names else f"{kind.__module__}:{kind.__qualname__}"
    values = {name: getattr(settings, name) for name in field_types(kind)}
    tables = {k: describe(v) if isinstance(v, Settings) else v for k, v in values.items()}
    return tables if kind is Method else {"stage": stage, **tables}


def _changed(settings: Kind, changes: Mapping[str, Any], path: str) -> Kind:
    hints = field_types(type(settings))
    tables: dict[str, dict[str, Any]] = {}
    for key, value in changes.items():
        name, _, rest = str(key).partition(".")
        if name not in hints:
            raise unknown_name("setting", path + name, [path + known for known in hints])
        table = value if isinstance(value, Mapping) else {"stage": value}
        tables.setdefault(name, {}).update({rest: value} if rest else table)

    values = {}
    for name, table in tables.items():
        value = table.pop("stage", getattr(settings, name))
        bases = tuple(
            hint
            for hint in options(hints[name])
            if isinstance(hint, type) and issubclass(hint, Settings)
        )
        if bases and isinstance(value, str):
            value = _stage(value, bases, path + name)()
        if table and not isinstance(value, Settings):
            raise SettingError(f"{path}{name} is a value, so it has no {next(iter(table))!r}")
        values[name] = _changed(value, table, f"{path}{name}.") if table else value
    try:
        return dataclasses.replace(settings, **values)
    except SettingError as error:
        names_field = str(error).split()[0] in hints
        where = path if names_field or not path else f"{path[:-1]}: "
        raise SettingError(f"{where}{error}") from None


def _stage(name: str, bases: tuple[type[Settings], ...], key: str) -> type[Settings]:
    module, is_own, attribute = name.partition(":")
    if not is_own:
        fitting = {known: kind for known, kind in STAGES.items() if issubclass(kind, bases)}
        if name not in fitting:
            raise unknown_name(f"{key} stage", name, fitting)
        return fitting[name]
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        kind = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # the user's module may raise anything
        raise SettingError(f"{key}: cannot load {name!r} from this folder: {error!r}") from error
    if not isinstance(kind, type) or not issubclass(kind, bases):
        raise SettingError(f"{key}: {name} must be a subclass of {bases[0].__name__}")
    return kind
