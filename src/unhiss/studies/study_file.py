"""Studies from TOML files, with errors that name the key."""

import dataclasses
import functools
import inspect
import pkgutil
import tomllib
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from unhiss.errors import FileError, SettingError, unknown_name
from unhiss.paths import PathLike, os_errors
from unhiss.stages.settings import Settings, field_types
from unhiss.storage import check_version
from unhiss.studies.comparison import Comparison
from unhiss.studies.study import Study

FORMAT = 1
MAX_BYTES = 1 << 20

# Each takes its defaults from its class, and from a study.toml beside it, if any.
BUILT_IN = {
    "multistage2021": "unhiss.studies.multistage2021:Multistage2021",
    "parchami2015": "unhiss.studies.parchami2015:Parchami2015",
    "trawicki2014": "unhiss.studies.trawicki2014:Trawicki2014",
    "blind-snr": "unhiss.studies.blind_snr:BlindSnr",
}


def load_study(name_or_file: PathLike) -> Study:
    """A built-in study, or the one in a TOML file."""
    name, path = str(name_or_file), Path(name_or_file)
    if name in BUILT_IN:
        return study_from({"base": name})
    if not path.is_file() and path.stem == name:
        raise SettingError(f"{unknown_name('study', name, BUILT_IN)} (or name a TOML file)")
    with os_errors(path, "read"), path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise SettingError(f"is over {MAX_BYTES >> 20} MB, so is no study file")
        table = tomllib.loads(content.decode("utf-8-sig"))
        check_version(path, table.pop("format", FORMAT), FORMAT)
        return study_from({"title": path.stem} | table)
    except UnicodeDecodeError:
        raise FileError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FileError(f"{path}: is not valid TOML: {error}") from None
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None


def study_from(table: Mapping[str, Any]) -> Study:
    """The study with these keys. With `base`, they change a built-in one."""
    table = dict(table)
    if "base" not in table:
        return _built(Comparison, table, "")
    if (base := str(table.pop("base"))) not in BUILT_IN:
        raise unknown_name("base", base, BUILT_IN)
    kind = pkgutil.resolve_name(BUILT_IN[base])
    file = Path(inspect.getfile(kind)).with_name("study.toml")
    defaults = tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}
    defaults.pop("format", None)
    for key, value in table.items():
        are_tables = isinstance(value, dict) and isinstance(defaults.get(key), dict)
        defaults[key] = defaults[key] | value if are_tables else value
    return _built(kind, defaults, "")


def _built(kind: Any, table: Mapping[str, Any], path: str) -> Any:
    hints = field_types(kind)
    for key in table:
        if key not in hints:
            known = [*hints] if path else [*hints, "base", "format"]
            raise unknown_name("key", path + key, [path + name for name in known])
    for field in dataclasses.fields(kind):
        is_required = field.default is field.default_factory is dataclasses.MISSING
        if is_required and field.name not in table:
            raise SettingError(f"{path}{field.name} is missing")
    return kind(**{key: _value(hints[key], value, path + key) for key, value in table.items()})


def _value(hint: Any, value: Any, key: str) -> Any:
    if typing.get_origin(hint) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_value(typing.get_args(hint)[0], item, key) for item in items)
    if dataclasses.is_dataclass(hint) and isinstance(value, dict):
        return _built(hint, value, f"{key}.")
    try:
        return _holder(hint)(value).value
    except SettingError as error:
        raise SettingError(key + str(error).removeprefix("value")) from None


@functools.cache
def _holder(hint: Any) -> Any:
    """Settings of one field, to check a value as they would."""
    return dataclasses.make_dataclass("Holder", [("value", hint)], bases=(Settings,), frozen=True)
