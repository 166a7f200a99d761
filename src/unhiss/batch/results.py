"""Telling unhiss's results from a user's own recordings, where no receipt bears their name."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from unhiss import audio
from unhiss.batch.fingerprint import file_digest
from unhiss.batch.locks import HIDDEN
from unhiss.batch.receipts import receipts_in
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.paths import entry, real

_COMPARED_SECONDS, _COMPARED_RATE = 20, 8000
_LEAST_CORRELATION = 0.1
_MOST_LENGTH_RATIO = 1.2  # the length of some lossy files is a rough estimate


class KnownResults:
    """The content of every result with a receipt in these `trees`: a renamed one is still `in` it.

    The folders that lie above a file are searched too.
    """

    def __init__(self, trees: Iterable[Path]) -> None:
        self._digests: defaultdict[int, set[str]] = defaultdict(set)  # by the file's size
        self._searched: set[Path] = set()
        self._search(hidden.parent for tree in trees for hidden in real(tree).rglob(HIDDEN))

    def __contains__(self, file: Path) -> bool:
        self._search([*entry(file).parents, *real(file).parents])
        with suppress(OSError, FileError):  # cleaning it will say what is wrong
            digests = self._digests.get(file.stat().st_size)
            return digests is not None and file_digest(file) in digests
        return False

    def _search(self, folders: Iterable[Path]) -> None:
        for folder in folders:
            if folder not in self._searched:
                self._searched.add(folder)
                for receipt in receipts_in(folder):
                    self._digests[receipt.output.size].add(receipt.output.sha256)


def sounds_like(result: Path, source: Path) -> bool:
    """Whether `result` could be `source` cleaned: about as long, and in step with it."""
    try:
        (after, seconds), (before, source_seconds) = _opening(result), _opening(source)
    except FileError:
        return False
    shorter, longer = sorted([seconds or 0, source_seconds or 0])
    if shorter and longer > _MOST_LENGTH_RATIO * shorter:
        return False
    after, before = after[: len(before)].astype(float), before[: len(after)].astype(float)
    energies = np.sum(after**2) * np.sum(before**2)
    return bool(np.sum(after * before) >= _LEAST_CORRELATION * np.sqrt(energies))


def _opening(file: Path) -> tuple[Floats, float | None]:
    """Its first seconds, in mono and with no offset; and its length."""
    with audio.Reader(file) as reader:
        mono = np.concatenate([block.mean(axis=1) for block in reader.opening(_COMPARED_SECONDS)])
    mono -= mono.sum() / max(len(mono), 1)
    return audio.resample(mono, reader.rate, _COMPARED_RATE), reader.seconds
