"""Where each input's result goes: in the same place under another folder, or beside it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from unhiss import audio
from unhiss.batch.inputs import FileJob, Inputs, absolute
from unhiss.batch.receipts import RECEIPTS, source_of
from unhiss.errors import FileError

_MARK = ".clean"


def beside(source: Path) -> Path:
    return source.with_name(f"{source.stem}{_MARK}{source.suffix}")


class Mirror:
    """Each input with an output of its own as its partner, under `output` or else beside it.

    After a pass, `earlier_outputs` counts the files that were results of other inputs.
    """

    def __init__(self, inputs: Inputs, output: Path | None) -> None:
        self._inputs, self._output = inputs, output
        self.earlier_outputs = 0

    def __iter__(self) -> Iterator[FileJob]:
        self.earlier_outputs = 0
        for found in self._inputs.by_folder(without=self._output):
            jobs = self._without_outputs(found)
            self.earlier_outputs += len(found) - len(jobs)
            stems = Counter(job.path.stem.casefold() for job in jobs)
            names = {job.path.name.casefold() for job in jobs}
            for job in jobs:
                try:
                    yield job if job.error else FileJob(job.path, self._target(job, stems, names))
                except FileError as error:
                    yield FileJob(job.path, error=error)

    def _without_outputs(self, jobs: list[FileJob]) -> list[FileJob]:
        marked = {name + _MARK for job in jobs for name in (job.path.stem, job.path.name)}
        jobs = [job for job in jobs if marked.isdisjoint((job.path.stem, job.path.name))]
        if not jobs or not (jobs[0].path.parent / RECEIPTS).is_dir():
            return jobs
        return [
            job
            for job in jobs
            if (source := source_of(job.path)) in (None, absolute(job.path))
            or not (source and self._inputs.covers(source))
        ]

    def _target(self, job: FileJob, stems: Counter[str], names: set[str]) -> Path:
        place = self._output / self._inputs.relative(job.path) if self._output else job.path
        if (extension := audio.output_path(job.path, place).suffix) != place.suffix:
            # a.sph becomes a.wav, or a.sph.wav if another input could want that name.
            place = place.with_suffix(extension)
            if stems[job.path.stem.casefold()] > 1:
                place = place.with_name(job.path.name + extension)
            while place.name.casefold() in names:
                place = place.with_name(place.name + extension)
        if not self._output:
            return beside(place)
        is_in_place = absolute(place.parent) == absolute(job.path.parent)
        if self._inputs.covers(place) and not (is_in_place or self._inputs.covers(self._output)):
            raise FileError(f"its output {place} is among the inputs; choose another folder")
        return place
