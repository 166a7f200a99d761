"""Who speaks in a recording, by its name, and a fair choice among them."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from unhiss.studies.data import Recordings

Item = TypeVar("Item")


def by_talker(found: Recordings) -> dict[str, Recordings]:
    """A recording's talker is its folder, or else its name up to the first hyphen or underscore.

    LibriSpeech's folders are chapters, so there the name counts.
    """
    talkers: dict[str, Recordings] = {}
    for name, path in found.items():
        folder, _, stem = name.rpartition("/")
        by_name = not folder or re.fullmatch(r"\d+-\d+-\d{4}", stem)
        talkers.setdefault(re.split("[-_]", stem)[0] if by_name else folder, {})[name] = path
    return talkers


def choose_talkers(places: Iterable[Recordings], count: int) -> dict[str, Recordings]:
    """Up to `count`, from later `places` only if need be; as many women as men, if it is known."""
    chosen: dict[str, Recordings] = {}
    for found in places:
        new = {name: files for name, files in by_talker(found).items() if name not in chosen}
        sexes: dict[str, list[str]] = {}
        for name, files in new.items():
            sexes.setdefault(_sex(name, next(iter(files.values()))), []).append(name)
        room = count - len(chosen)
        shares = [evenly(names, -(-room // len(sexes))) for names in sexes.values()]
        chosen |= {name: new[name] for name in [*dict.fromkeys([*_in_turn(shares), *new])][:room]}
    return chosen


def one_from_each(places: Iterable[Recordings], count: int) -> Recordings:
    """`count` recordings: a second from any talker only when there are no more talkers."""
    # From the end, since every TIMIT talker starts with the same two sentences.
    talkers = [[*reversed(files.items())] for files in choose_talkers(places, count).values()]
    return dict(_in_turn(talkers)[:count])


def evenly(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` of them, evenly spaced."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _in_turn(groups: Sequence[Sequence[Item]]) -> list[Item]:
    rounds = itertools.zip_longest(*groups)
    return [item for item in itertools.chain.from_iterable(rounds) if item is not None]


def _sex(talker: str, file: Path) -> str:
    """TIMIT gives it in the folder's name, and LibriSpeech in a table three folders up."""
    if re.fullmatch(r"[fm][a-z]{3}\d", folder := file.parent.name.lower()):
        return folder[0]
    tables = (parent / "SPEAKERS.TXT" for parent in file.parents[:4])
    return next((_sexes(table).get(talker, "") for table in tables if table.is_file()), "")


@functools.lru_cache(maxsize=1)
def _sexes(table: Path) -> dict[str, str]:
    text = table.read_text("utf-8", errors="replace")
    return dict(re.findall(r"^\s*(\d+)\s*\|\s*([FM])\s*\|", text, re.MULTILINE))
