"""Settings: frozen dataclasses whose annotations say which values they take."""

import dataclasses
import math
import numbers
import types
import typing
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from unhiss.errors import SettingError


@dataclass(frozen=True)
class Range:
    low: float
    high: float


Fraction = Annotated[float, Range(0, 1)]
Seconds = Annotated[float, Range(0.001, 60)]
Hertz = Annotated[float, Range(0, 200_000)]
Decibels = Annotated[float, Range(-120, 120)]
Attenuation = Annotated[float, Range(-120, 0)]
Positive = Annotated[float, Range(1e-6, 1e6)]
Count = Annotated[int, Range(1, 1000)]


@dataclass(frozen=True)
class Settings:
    """Checks each field against its annotation, so that a mistake is caught where it is made."""

    def __post_init__(self) -> None:
        for name, hint in field_types(type(self)).items():
            value = getattr(self, name)
            if not any(_fits(value, option) for option in options(hint)):
                kinds = (option for option in options(hint) if option is not types.NoneType)
                wanted = " or ".join(map(_describe, kinds))
                raise SettingError(f"{name} must be {wanted}, not {value!r}")


def field_types(kind: type[Settings]) -> dict[str, Any]:
    """The annotation of each setting."""
    hints = typing.get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def options(hint: Any) -> tuple[Any, ...]:
    """The members of a union, or the one type of any other annotation."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def _fits(value: Any, hint: Any) -> bool:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return _fits(value, arguments[0]) and arguments[1].low <= value <= arguments[1].high
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if hint in (int, float):
        number = numbers.Integral if hint is int else numbers.Real
        is_number = isinstance(value, number) and not isinstance(value, bool)
        return is_number and -math.inf < value < math.inf
    return hint is Any or isinstance(value, origin or hint)


def _describe(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return f"{_describe(arguments[0])} from {arguments[1].low:g} to {arguments[1].high:g}"
    if origin is Literal:
        return f"one of {', '.join(arguments)}"
    plain = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}
    return plain.get(hint, f"a {(origin or hint).__name__}")
