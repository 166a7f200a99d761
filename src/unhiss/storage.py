"""Files that state their format and version: NumPy's zip of arrays, or a JSON object."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unhiss.errors import FileError
from unhiss.paths import PathLike, os_errors
from unhiss.side_outputs import side_output

Arrays = dict[str, NDArray[Any]]

MAX_BYTES = 64 << 20


def save_arrays(
    path: PathLike, form: str, version: int, arrays: Mapping[str, NDArray[Any]], credits: str
) -> None:
    labels = {"format": form, "version": version, "credits": credits.encode()}
    members: dict[str, Any] = {**labels, **arrays}
    with side_output(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **members)


def load_arrays(path: PathLike, form: str, version: int) -> tuple[Arrays, str]:
    """The finite numeric arrays and the credits in a file of that format, up to that version."""
    with _content(path, form) as content:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise ValueError("too large")
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            arrays = dict(archive)
        _check_format(path, str(arrays.pop("format")), form)
        check_version(path, int(arrays.pop("version")), version)
        credits = arrays.pop("credits").item().decode()
        if not all(a.dtype.kind in "fiu" and np.isfinite(a).all() for a in arrays.values()):
            raise ValueError("not finite")
    return arrays, credits


@contextmanager
def load_record(
    path: PathLike, form: str, version: int, advice: str = "name another file"
) -> Iterator[dict[str, Any]]:
    """The JSON object in such a file. A field that the block cannot use counts as damage.

    `advice` is the advice for a file of another format.
    """
    with _content(path, form) as content:
        record = json.loads(content)
        _check_format(path, record["format"], form, advice)
        check_version(path, record["version"], version)
        yield record


def check_version(path: PathLike, found: object, newest: int) -> None:
    """Every version up to the `newest` stays readable."""
    if found not in range(1, newest + 1):
        raise FileError(f"{path}: has format version {found!r:.20}; upgrade unhiss to read it")


def _check_format(path: PathLike, found: str, form: str, advice: str = "name another file") -> None:
    if found != form:
        raise FileError(f"{path}: holds an {found[:40]!r}, not an {form!r}; {advice}")


@contextmanager
def _content(path: PathLike, form: str) -> Iterator[bytes]:
    with os_errors(path, "read"), Path(path).open("rb") as file:
        content = file.read(MAX_BYTES)
    try:
        yield content
    except FileError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        raise FileError(
            f"{path}: is damaged, over {MAX_BYTES >> 20} MB, or not an {form} file"
        ) from error
