"""Lists of recordings: a path to a line, or a JSON Lines manifest as NeMo writes them."""

import json
import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unhiss.errors import FileError
from unhiss.paths import PathLike, os_errors

PATH_KEY = "audio_filepath"
_NAMES_A_LINE = re.compile(r".*, line \d+: ")


@dataclass(frozen=True)
class Line:
    """A recording and a manifest's keys for it, or why the line is of no use."""

    path: str
    keys: Mapping[str, Any] = field(default_factory=dict)
    error: FileError | None = None

    @property
    def is_bare(self) -> bool:
        """Whether it is a path alone, which may be a folder or a pipe."""
        return not (self.keys or self.error)

    @property
    def has_failed(self) -> bool:
        """Whether it is the row of a line or a file that `unhiss assess` could not do."""
        error = str(self.keys.get("error"))
        return error.startswith(f"{self.keys.get(PATH_KEY)}: ") or bool(_NAMES_A_LINE.match(error))


def read_list(path: PathLike) -> list[Line]:
    """The lines of a UTF-8 text file, or of standard input for `-`."""
    is_piped = str(path) == "-"
    with (
        os_errors(path, "read"),
        open(
            0 if is_piped else path,
            encoding="utf-8-sig",
            errors="surrogateescape",
            closefd=not is_piped,
        ) as file,
    ):
        if file.isatty():
            raise FileError(
                f"--list {path}: is a terminal; pipe the paths in, or name a file of them"
            )
        text = file.read()
    if "\0" in text:
        raise FileError(f"{path}: is not a list of paths; save it as UTF-8 text, one a line")
    stripped = (line.lstrip("\ufeff").strip() for line in text.split("\n"))  # files may be joined
    lines = {number: line for number, line in enumerate(stripped, 1) if line.strip('"')}
    if next(iter(lines.values()), "") in ("{", "["):
        raise FileError(f"{path}: is indented JSON; write one object a line, as jq -c does")
    if not any(f'"{PATH_KEY}"' in line or line.startswith('{"') for line in lines.values()):
        return [Line(line.strip('"')) for line in lines.values()]
    folder = Path() if is_piped else Path(path).parent
    return [_entry(line, f"{path}, line {number}", folder) for number, line in lines.items()]


def _entry(text: str, place: str, folder: Path) -> Line:
    try:
        keys = json.loads(text.encode())
    except UnicodeError:
        return Line(place, {}, FileError(f"{place}: is not UTF-8; save the manifest as that"))
    except (ValueError, RecursionError):
        keys = None
    if not isinstance(keys, dict):
        return Line(place, {}, FileError(f"{place}: is not a JSON object; write one to a line"))
    name = keys.get(PATH_KEY)
    if not (name and isinstance(name, str)) or "\0" in name:
        return Line(place, keys, FileError(f'{place}: names no file; give it an "{PATH_KEY}"'))
    for key in ("offset", "duration"):
        if isinstance(keys.get(key), str):  # as a manifest that was made from a table has it
            with suppress(ValueError):
                keys[key] = float(keys[key])
        if not _is_seconds(keys.get(key) or 0):
            cause = f'"{key}" must be a number of seconds from 0 up, not {keys[key]!r}'
            return Line(name, keys, FileError(f"{place}: {cause}"))
    # As in NeMo, a relative path starts at the manifest, or else at the working folder.
    is_beside = folder != Path() and not Path(name).is_absolute() and os.path.lexists(folder / name)
    name = str(folder / name) if is_beside else name
    return Line(name, keys | {PATH_KEY: name})


def _is_seconds(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf
