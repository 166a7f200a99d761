"""Finding a study's recordings in the data folder."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from unhiss import audio
from unhiss.batch.inputs import Inputs
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.paths import os_errors
from unhiss.studies.corpora import Corpora, corpus_in

Recordings = dict[str, Path]

_NOISEX_RATE = 19_980  # its MATLAB files do not say


def locate(data: Path, name: str, key: str) -> Path:
    """The file or folder that the study's `key` names, from the data folder.

    The data folder may lie part of the way down: "eval/talkers" is found from "data/eval" too.
    """
    if not (path := _located(data, name)):
        raise FileError(f"{key}: {data / name} does not exist; correct it, or --data")
    return path


def _located(data: Path, name: str) -> Path | None:
    parts, folders = Path(name).parts, data.resolve().parts
    overlaps = [n for n in range(1, len(parts) + 1) if folders[-n:] == parts[:n]]
    paths = (data.joinpath(*parts[overlap:]) for overlap in [0, *overlaps])
    with os_errors(data / name, "read"):
        return next((path for path in paths if path.exists()), None)


def recordings(data: Path, name: str, key: str) -> Recordings:
    """The file that `key` names, or the audio below that folder, by name without the extension."""
    path = locate(data, name, key)
    if not path.is_dir():
        return {path.stem: path}
    found: Recordings = {}
    for file in sorted(Inputs([path]).paths()):
        other = found.setdefault(file.relative_to(path).with_suffix("").as_posix(), file)
        if other != file:
            raise FileError(f"{key}: {other} and {file.name} have the same name; rename one")
    if not found:
        raise FileError(f"{key}: {path} holds no audio files")
    return found


class DataFolder:
    """A place in it is a path, "corpus:NAME" or "corpus:NAME/RECORDING"."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.corpora = Corpora(path, functools.partial(_located, path))

    def at(self, place: str, key: str) -> Recordings:
        """The recordings in that place, if it is there."""
        if not (corpus := corpus_in(place)):
            return recordings(self.path, place, key) if _located(self.path, place) else {}
        only = place.partition("/")[2].lower().replace("volvo", "car")
        found = self.corpora.find(corpus)
        return {name: file for name, file in found.items() if only in ("", name)}

    def present(self, places: Sequence[str], key: str) -> dict[str, Recordings]:
        """Those of `places` that are there, which must be one at least."""
        found = {place: self.at(place, key) for place in places}
        if not any(found.values()):
            raise self.lacks(places, key)
        return {place: files for place, files in found.items() if files}

    def lacks(self, places: Sequence[str], key: str) -> FileError:
        corpora = dict.fromkeys(filter(None, map(corpus_in, places)))
        paths = [str(self.path / place) for place in places if not corpus_in(place)]
        sought = " or ".join(f"{corpus.title} (as {corpus.example})" for corpus in corpora)
        causes = [f"{self.path} holds none of what is needed from {sought}"] * bool(corpora)
        causes += [f"{path} does not exist" for path in paths[:1]]
        return FileError(f"{key}: {', and '.join(causes)}; correct it, or --data")


def title_of(place: str) -> str:
    return corpus.title if (corpus := corpus_in(place)) else place


def read_cached(path: Path, rate: int | None = None) -> tuple[Floats, int]:
    """A recording, read-only and at `rate` if given. Neighbouring jobs read the same few."""
    stamp = (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
    return _read(path.absolute(), rate, stamp)


@functools.lru_cache(maxsize=8)
def _read(path: Path, rate: int | None, stamp: object) -> tuple[Floats, int]:
    samples, own_rate = _read_noisex(path) if path.suffix == ".mat" else audio.read(path)
    if rate not in (None, own_rate):
        samples = audio.resample(samples, own_rate, rate)
    samples.flags.writeable = False
    return samples, rate or own_rate


def _read_noisex(path: Path) -> tuple[Floats, int]:
    try:
        (samples,) = (value for name, value in loadmat(path).items() if name[0] != "_")
        return np.ravel(samples).astype(np.float32) / np.float32(32768), _NOISEX_RATE
    except Exception as error:  # a damaged file can raise nearly anything
        raise FileError(f"{path}: is not a NOISEX-92 file of one array; get it again") from error
