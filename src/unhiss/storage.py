"""Trained models on disk: NumPy's zip of arrays, with a format, a version and credits."""

import io
import zipfile
from collections.abc import Mapping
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
    with os_errors(path, "read"), Path(path).open("rb") as file:
        stored = io.BytesIO(file.read(MAX_BYTES))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(stored).infolist()) > MAX_BYTES:
            raise ValueError("too large")
        stored.seek(0)
        with np.load(stored, allow_pickle=False) as archive:
            arrays = dict(archive)
        found, number = str(arrays.pop("format")), int(arrays.pop("version"))
        credits = arrays.pop("credits").item().decode()
        if not all(a.dtype.kind in "fiu" and np.isfinite(a).all() for a in arrays.values()):
            raise ValueError("not finite")
    except Exception as error:  # a damaged archive can raise nearly anything
        raise FileError(
            f"{path}: is damaged, over {MAX_BYTES >> 20} MB, or not an {form} file"
        ) from error
    if found != form:
        raise FileError(f"{path}: holds an {found[:40]!r}, not an {form!r}")
    if not 1 <= number <= version:
        raise FileError(f"{path}: has format version {number}; upgrade unhiss to read it")
    return arrays, credits
