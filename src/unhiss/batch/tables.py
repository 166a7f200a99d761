"""CSV files in which users' text stays text."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from unhiss.paths import PathLike
from unhiss.side_outputs import check_side_output, side_output

_FORMULA_STARTS = ("=", "+", "-", "@")


@contextmanager
def csv_writer(
    path: PathLike,
    columns: Sequence[str],
    *,
    overwrite: bool = False,
    is_own: Callable[[], bool] = lambda: False,
) -> Iterator[Callable[[Mapping[str, object]], object]]:
    """A function that appends a row. The UTF-8 file appears when the block succeeds.

    A column that a row lacks is left empty. Text that a spreadsheet would run as a formula gets
    a leading apostrophe, so pass numbers as numbers. `is_own` says whether a file that is there
    may be replaced without `overwrite`; it is asked again at the end, as another run may write one.
    """
    check_side_output(path, overwrite or is_own())
    with (
        side_output(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_cell, columns))
        yield lambda row: writer.writerow(_cell(row.get(column)) for column in columns)
        check_side_output(path, overwrite or is_own())


def would_be_rewritten(
    path: Path, columns: Sequence[str], keys: Iterable[Sequence[object]]
) -> bool:
    """Whether `path` is a table of these `columns` whose every row starts with one of `keys`, in
    its first two cells. A row with only a first cell has nothing to lose."""
    if not path.is_file():
        return False
    try:
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file)
            if next(rows, None) != list(columns):
                return False
            left = {tuple(row[:2]) for row in rows if any(row[1:2])}
    except (OSError, ValueError, csv.Error):
        return False
    left.difference_update(tuple(map(_cell, key)) for key in keys)
    return not left


def _cell(value: object) -> object:
    if value is None or hasattr(value, "__float__"):
        return value
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
