"""Finding a study's recordings in the data folder."""

import functools
from pathlib import Path

from unhiss import audio
from unhiss.batch.inputs import Inputs
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.paths import os_errors


def locate(data: Path, name: str, key: str) -> Path:
    """The file or folder that the study's `key` names, from the data folder.

    The data folder may lie part of the way down: "eval/talkers" is found from "data/eval" too.
    """
    parts, folders = Path(name).parts, data.resolve().parts
    overlaps = [n for n in range(1, len(parts) + 1) if folders[-n:] == parts[:n]]
    with os_errors(f"{key}: {data / name}", "read"):
        for overlap in [0, *overlaps]:
            if (path := data.joinpath(*parts[overlap:])).exists():
                return path
    raise FileError(f"{key}: {data / name} does not exist; correct it, or --data")


def recordings(data: Path, name: str, key: str) -> dict[str, Path]:
    """The file that `key` names, or the audio below that folder, by name without the extension."""
    path = locate(data, name, key)
    if not path.is_dir():
        return {path.stem: path}
    found: dict[str, Path] = {}
    for file in sorted(Inputs([path]).paths()):
        other = found.setdefault(file.relative_to(path).with_suffix("").as_posix(), file)
        if other != file:
            raise FileError(f"{key}: {other} and {file.name} have the same name; rename one")
    if not found:
        raise FileError(f"{key}: {path} holds no audio files")
    return found


def read_cached(path: Path, rate: int | None = None) -> tuple[Floats, int]:
    """A recording, read-only and at `rate` if given. Neighbouring jobs read the same few."""
    stamp = (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
    return _read(path.absolute(), rate, stamp)


@functools.lru_cache(maxsize=8)
def _read(path: Path, rate: int | None, stamp: object) -> tuple[Floats, int]:
    samples, own_rate = audio.read(path)
    if rate not in (None, own_rate):
        samples = audio.resample(samples, own_rate, rate)
    samples.flags.writeable = False
    return samples, rate or own_rate
