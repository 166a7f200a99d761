"""Pairing processed files with their references, and scoring a pair."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from unhiss import audio
from unhiss.audio.tracks import if_several, tracks_of
from unhiss.batch.inputs import FileJob, Inputs
from unhiss.errors import FileError
from unhiss.measures import DelayWarning, score
from unhiss.paths import absolute

_CATCHING_WARNINGS = threading.Lock()  # which is global, and a cluster's worker has threads


@dataclass(frozen=True)
class Scored:
    scores: dict[str, float]
    rate: int
    processed_rate: int
    delay_ms: float
    notes: tuple[str, ...]


def score_files(
    processed: Path, clean: Path, *, measures: Sequence[str], align: bool, track: audio.Track = None
) -> Scored:
    """The scores at the reference's rate, and the warnings that came with them."""
    (output, output_rate), (reference, rate) = (
        audio.read(file, track=if_several(file, track)) for file in (processed, clean)
    )
    if output_rate != rate:
        output = audio.resample(output, output_rate, rate)
    with _CATCHING_WARNINGS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        scores = score(reference, output, rate, measures=measures, align=align)
    notes = [warning.message for warning in caught]
    delay = sum(note.seconds for note in notes if isinstance(note, DelayWarning))
    taken = () if track else tracks_of(processed).notes or tracks_of(clean).notes
    return Scored(scores, rate, output_rate, 1000.0 * delay, (*taken, *map(str, notes)))


class Pairs:
    """Each processed file with its reference: `clean`, or its namesake in that folder.

    Namesakes may differ in extension, and by the `.clean` that `unhiss enhance` adds. After a
    pass over two folders, `missing` lists the references that had no processed file.
    """

    def __init__(self, clean: Path, processed: Sequence[Path]) -> None:
        self.inputs = Inputs(processed)
        self._clean, self._is_folder = clean, clean.is_dir()
        self._are_two_folders = self._is_folder and len(processed) == 1 and processed[0].is_dir()
        self._references: dict[Path, list[Path]] = {}
        for job in Inputs([clean] if self._is_folder else []):
            if job.error:
                raise job.error
            name = job.path.relative_to(clean).with_suffix("")
            self._references.setdefault(name, []).append(job.path)
        self.missing: list[Path] = []

    def __iter__(self) -> Iterator[FileJob]:
        if not self._is_folder:
            yield from (FileJob(job.path, self._clean, job.error) for job in self.inputs)
            return
        unused = dict.fromkeys(path for paths in self._references.values() for path in paths)
        for jobs in self.inputs.by_folder(without=self._clean):
            stems = {job.path.stem for job in jobs}
            for job in jobs:
                if f"{job.path.stem}.clean" in stems and not self._find(job.path, ".clean"):
                    self.inputs.others += 1  # the noisy original, beside its result
                    continue
                job = job if job.error else self._paired(job.path)
                unused.pop(job.partner or job.path, None)
                yield job
        self.missing = [
            path for path in unused if self._are_two_folders and not self._is_result(path)
        ]

    def _paired(self, path: Path) -> FileJob:
        found = self._find(path)
        if not found and path.stem.endswith(".clean"):
            found = self._find(path.with_name(path.stem.removesuffix(".clean") + path.suffix))
        found = [one for one in found if one.suffix == path.suffix] or found
        if len(found) == 1:
            return FileJob(path, found[0])
        cause = (
            f"could go with {' or '.join(map(str, found))}; keep one"
            if found
            else f"has no reference of the same name in {self._clean}"
        )
        return FileJob(path, error=FileError(f"{path}: {cause}"))

    def _find(self, path: Path, ending: str = "") -> list[Path]:
        """In two folders the places must match; else the longest end of the path that does."""
        place = self.inputs.relative(path) if self._are_two_folders else absolute(path)
        parts = (*place.parts[:-1], path.stem + ending)
        starts = [0] if self._are_two_folders else range(1, len(parts))
        names = (Path(*parts[start:]) for start in starts)
        return next((self._references[name] for name in names if name in self._references), [])

    def _is_result(self, reference: Path) -> bool:
        """Whether it is a processed file, whose folder lies in the references'."""
        return self.inputs.covers(reference) and not self.inputs.covers(self._clean)
