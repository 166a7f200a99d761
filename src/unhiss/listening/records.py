"""A test's key, which its maker keeps, and the ratings files that listeners send back."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from unhiss.errors import FileError
from unhiss.storage import load_record

KEY_FORMAT = "unhiss listening key"
RATINGS_FORMAT = "unhiss ratings"
VERSION = 1
SCALE = {1: "Bad", 2: "Poor", 3: "Fair", 4: "Good", 5: "Excellent"}
_ORDER = "name the key, then the ratings"


@dataclass(frozen=True)
class Key:
    """`clips` gives the code of each system's version of a clip. The first is the original."""

    test: str
    systems: list[str]
    clips: dict[str, list[str]]

    def text(self) -> str:
        return json.dumps({"format": KEY_FORMAT, "version": VERSION} | asdict(self), indent=1)

    @classmethod
    def read(cls, path: Path) -> Self:
        with load_record(path, KEY_FORMAT, VERSION, _ORDER) as record:
            systems = _texts(record["systems"])
            clips = {name: _texts(codes) for name, codes in record["clips"].items()}
            codes = {code for codes in clips.values() for code in codes}
            if {*map(len, clips.values())} != {len(systems)} or not systems:
                raise ValueError("a clip lacks a system")
            if len(codes) != len(clips) * len(systems):
                raise ValueError("a code is used twice")
            return cls(str(record["test"]), systems, clips)


@dataclass(frozen=True)
class Ratings:
    """One listener's scores by code. `revision` grows with every rating given or changed."""

    listener: str
    revision: int
    scores: dict[str, int]

    @classmethod
    def read(cls, path: Path, key: Key) -> Self:
        with load_record(path, RATINGS_FORMAT, VERSION, _ORDER) as record:
            if record["test"] != key.test:
                raise FileError(f"{path}: is from another test; use the key made with its page")
            codes = {code for codes in key.clips.values() for code in codes}
            for code, score in record["scores"].items():
                if code not in codes:
                    raise FileError(f"{path}: rates {code[:20]!r}, which is not in this test")
                if isinstance(score, bool) or score not in SCALE:
                    raise FileError(
                        f"{path}: has a rating of {score!r:.20}; use a whole number from 1 to 5"
                    )
            return cls(str(record["listener"]), int(record["revision"]), record["scores"])


def is_key(path: Path) -> bool:
    with suppress(FileError), load_record(path, KEY_FORMAT, VERSION):
        return True
    return False


def _texts(values: object) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise TypeError("not a list of text")
    return values
