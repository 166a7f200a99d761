"""The errors that bad input can cause, and the wording they share."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class UnhissError(Exception):
    """Base of every error that bad input can cause. Its message is one line."""


class AudioError(UnhissError, ValueError):
    """The samples, their shape or their rate cannot be used."""


class SettingError(UnhissError, ValueError):
    """A name or a parameter is unknown or out of range."""


class FileError(UnhissError):
    """A file cannot be read or written. The message starts with its name."""


class MissingExtraError(UnhissError, ImportError):
    """The job needs an optional dependency."""


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> SettingError:
    """The error for a name that is not among `choices`, with the nearest one that is."""
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return SettingError(f"unknown {kind} {name!r}; {hint}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs the "{extra}" extra: run pip install ".[{extra}]" in the unhiss clone'
        ) from error
