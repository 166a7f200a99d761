"""How an output was made, kept in a hidden folder beside it, so that a later run can skip it.

Each output has a file of its own, which only the holder of that output's lock writes.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from unhiss.batch.fingerprint import file_digest
from unhiss.batch.locks import HIDDEN
from unhiss.errors import FileError
from unhiss.paths import absolute, name_digest, os_errors

_VERSION = 1
_MOST_BYTES = 1 << 16


@dataclass(frozen=True)
class Stamp:
    """A file's content. While its size and times stay the same, it need not be read again."""

    size: int
    modified: int
    changed: int | None
    sha256: str

    @classmethod
    def of(cls, path: Path, *, will_move: bool = False) -> Self:
        with os_errors(path, "read"):
            status = path.stat()
        changed = None if will_move else status.st_ctime_ns  # which a copy cannot fake
        return cls(status.st_size, status.st_mtime_ns, changed, file_digest(path))

    def fits(self, path: Path) -> bool:
        with os_errors(path, "read"):
            status = path.stat()
        untouched = self.modified == status.st_mtime_ns and self.changed in (
            None,
            status.st_ctime_ns,
        )
        return self.size == status.st_size and (untouched or self.sha256 == file_digest(path))


@dataclass(frozen=True)
class Receipt:
    source_path: str  # from the output's folder
    source: Stamp
    output: Stamp
    settings: str
    snrs: tuple[float | None, ...] = ()  # before and after, in decibels
    losses: tuple[str, ...] = ()  # sentences on where speech may have gone

    def save(self, output: Path) -> None:
        """Call it before the output gets its name, so that a kill leaves none without one."""
        place = _place(output)
        with os_errors(place, "written"):
            place.unlink(missing_ok=True)  # in a tree of links, it is another folder's too
            place.write_text(json.dumps({"version": _VERSION, **asdict(self)}), "ascii")


def receipt_for(output: Path) -> Receipt | None:
    """None unless there is a whole receipt for this file as it now is."""
    receipt = _read(_place(output))
    with suppress(FileError):
        return receipt if receipt and receipt.output.fits(output) else None
    return None


def keep_receipt(output: Path) -> None:
    """Set aside the receipt of a file that had this name, and may live on under another."""
    place = _place(output)
    if _read(place) and not receipt_for(output):
        with os_errors(place, "written"):
            place.replace(place.with_name(f".{file_digest(place)[:32]}.json"))


def receipts_in(folder: Path) -> Iterator[Receipt]:
    """Those of all the outputs that were written there, wherever they now are."""
    with suppress(OSError):
        yield from filter(None, map(_read, (folder / HIDDEN).glob(".*.json")))


def source_of(output: Path) -> Path | None:
    """What this file was made from, if it has a receipt."""
    receipt = receipt_for(output)
    return absolute(output.parent / receipt.source_path) if receipt else None


def path_between(output: Path, source: Path) -> str:
    try:
        return Path(os.path.relpath(source, output.parent)).as_posix()  # for every system
    except ValueError:  # on another Windows drive
        return str(absolute(source))


def _read(place: Path) -> Receipt | None:
    try:
        with place.open("rb") as file:
            stored = json.loads(file.read(_MOST_BYTES))
        if stored["version"] != _VERSION:
            return None
        stamps = Stamp(**stored["source"]), Stamp(**stored["output"])
        hash(stamps)  # a damaged one may hold a list
        snrs = tuple(None if db is None else float(db) for db in stored["snrs"])
        losses = tuple(map(str, stored.get("losses", ())))
        return Receipt(str(stored["source_path"]), *stamps, stored["settings"], snrs, losses)
    except (OSError, ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return None


def _place(output: Path) -> Path:
    return output.parent / HIDDEN / f".{name_digest(output)}.json"
