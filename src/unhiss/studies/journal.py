"""The results so far, one line a job, from which an interrupted study resumes."""

import json
import zlib
from pathlib import Path
from typing import Any

from unhiss.paths import os_errors
from unhiss.storage import check_version
from unhiss.studies.study import Row

FORMAT = 1


class Journal:
    """Each line has a checksum. One that is cut short or damaged is a job still to do."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with os_errors(path, "read"):
            lines = path.read_bytes().splitlines() if path.exists() else []
        self._entries = [entry for line in lines if (entry := _parse(line))]
        for entry in self._entries:
            check_version(path, entry["format"], FORMAT)

    def rows(self, code: str | None) -> dict[str, list[Row]]:
        """The rows of each finished job, as computed by that version of the code, or by any."""
        finished = [entry for entry in self._entries if "job" in entry]
        return {entry["job"]: entry["rows"] for entry in finished if code in (None, entry["code"])}

    @property
    def last_written(self) -> str | None:
        """The run whose outputs are in the folder."""
        runs = [entry["written"] for entry in self._entries if "written" in entry]
        return runs[-1] if runs else None

    def add_rows(self, job: str, code: str, rows: list[Row]) -> None:
        self._append({"job": job, "code": code, "rows": rows})

    def add_written(self, run: str) -> None:
        self._append({"written": run})

    def _append(self, entry: dict[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, **entry}, default=lambda number: number.item())
        with os_errors(self.path, "written"), self.path.open("ab") as file:
            # The break comes first, to end a line that a kill cut short.
            file.write(b"\n%08x %s" % (zlib.crc32(text.encode()), text.encode()))
        self._entries.append(json.loads(text))


def _parse(line: bytes) -> dict[str, Any] | None:
    checksum, _, text = line.partition(b" ")
    return json.loads(text) if text and checksum == b"%08x" % zlib.crc32(text) else None
