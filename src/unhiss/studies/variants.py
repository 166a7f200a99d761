"""The methods that a study file's tables describe."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.configuring import configure
from unhiss.enhancement.method import Method
from unhiss.errors import SettingError

NOISY = "noisy"
MAX_VARIANTS = 1000


@dataclass(frozen=True)
class Variant:
    """One method of the table `name`, with the value of each swept key. `None` does nothing."""

    name: str
    method: Method | None
    swept: tuple[tuple[str, Any], ...] = ()

    @property
    def label(self) -> str:
        return ", ".join([self.name, *(f"{key} = {value}" for key, value in self.swept)])


def variants(methods: Mapping[str, Any] | list[Any], common: Mapping[str, Any]) -> list[Variant]:
    """The unprocessed input, then each method, with each combination of its swept values."""
    tables = methods if isinstance(methods, Mapping) else {str(name): {} for name in methods}
    if not tables:
        raise SettingError('methods is empty; name some, as in methods = ["wiener", "log-mmse"]')
    every = (one for name, table in tables.items() for one in _swept(name, table, common))
    found = list(itertools.islice(every, MAX_VARIANTS + 1))
    if len(found) > MAX_VARIANTS:
        raise SettingError(f"methods: the sweeps make over {MAX_VARIANTS} methods; shorten them")
    return list({one.label: one for one in [Variant(NOISY, None), *found]}.values())


def _swept(name: str, table: Any, common: Mapping[str, Any]) -> Iterator[Variant]:
    key = f"methods.{name}"
    if name == NOISY:
        raise SettingError(f"{key}: that is the name of the unprocessed input; choose another")
    if not isinstance(table, Mapping):
        raise SettingError(f'{key} must be a table, such as {{ base = "log-mmse" }}')
    changes = dict(_flat(table))
    try:
        base = find_method(changes.pop("base", name))
    except SettingError as error:
        way_out = "" if "base" in table else " (or give this one a base)"
        raise SettingError(f"{key}: {error}{way_out}") from None
    base = _configured(base, common, "common")
    sweeps = {setting: values for setting, values in changes.items() if isinstance(values, list)}
    for setting, values in sweeps.items():
        if not values or not all(isinstance(value, str | int | float) for value in values):
            raise SettingError(f"{key}.{setting}: a sweep is a list of numbers or of names")
    for combination in itertools.product(*sweeps.values()):
        swept = dict(zip(sweeps, combination, strict=True))
        yield Variant(name, _configured(base, changes | swept, key), tuple(swept.items()))


def _configured(method: Method, changes: Mapping[str, Any], key: str) -> Method:
    try:
        return configure(method, changes)
    except SettingError as error:
        raise SettingError(f"{key}: {error}") from None


def _flat(table: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{path}{key}.")
        else:
            yield path + key, value
