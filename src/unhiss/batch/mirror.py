"""Where each input's result goes: in the same place under another folder, or beside it."""

import copy
import functools
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from unhiss import audio
from unhiss.batch.inputs import FileJob, Inputs
from unhiss.batch.receipts import source_of
from unhiss.batch.results import KnownResults, sounds_like
from unhiss.errors import FileError
from unhiss.paths import absolute, entry

_MARK = ".clean"


def beside(source: Path) -> Path:
    return source.with_name(f"{source.stem}{_MARK}{source.suffix}")


def _is_same_folder(output: Path, base: Path) -> bool:
    """Nobody asks to lose the originals by naming a link that happens to lead to them."""
    is_detour = output.is_symlink() and entry(output) != entry(base)
    return output.exists() and base.exists() and output.samefile(base) and not is_detour


class Mirror:
    """Each input with an output of its own as its partner, under `output` or else beside it.

    After a pass, `ignored` counts the files that it left out, by kind. Those in `presumed` were
    taken for the result of another, with no receipt to say so.
    """

    def __init__(self, inputs: Inputs, output: Path | None) -> None:
        self._inputs, self._output = inputs, output
        self._is_in_place = bool(output and inputs.base and _is_same_folder(output, inputs.base))
        self._sounds_like = functools.cache(sounds_like)  # a run makes several passes
        self.ignored: Counter[str] = Counter()
        self.presumed: dict[Path, Path] = {}

    def __iter__(self) -> Iterator[FileJob]:
        self.ignored = Counter()
        for found in self._inputs.by_folder(without=self._output):
            jobs = self._without_outputs(found)
            self.ignored["earlier output"] += len(found) - len(jobs)
            stems = Counter(job.path.stem.casefold() for job in jobs)
            # What only sounds like a result may be a recording, such as a clean reference.
            presumed = [job for job in found if job.path in self.presumed]
            names = {job.path.name.casefold() for job in jobs + presumed}
            for job in jobs:
                try:
                    target = None if job.error else self._target(job.path, stems, names)
                except FileError as error:
                    yield FileJob(job.path, error=error)
                    continue
                if target and (kind := self._cleaned_elsewhere(job.path, target)):
                    self.ignored[kind] += 1
                else:
                    yield FileJob(job.path, target, job.error)

    def _without_outputs(self, jobs: list[FileJob]) -> list[FileJob]:
        jobs = [job for job in jobs if not self._is_output(job.path)]
        marked = {name + _MARK: job.path for job in jobs for name in (job.path.stem, job.path.name)}
        for path in (job.path for job in jobs):  # a run on one file leaves no receipt
            source = marked.get(path.stem) or marked.get(path.name)
            if source and not source_of(path) and self._sounds_like(path, source):
                self.presumed[path] = source
        return [job for job in jobs if job.path not in self.presumed]

    def _is_output(self, path: Path) -> bool:
        """Whether its receipt names another input."""
        source = source_of(path)
        return source is not None and source != absolute(path) and self._inputs.covers(source)

    def _target(self, source: Path, stems: Counter[str], names: set[str]) -> Path:
        place = self._output / self._inputs.relative(source) if self._output else source
        if (extension := audio.output_path(source, place).suffix) != place.suffix:
            # a.sph becomes a.wav, or a.sph.wav if another input could want that name.
            place = place.with_suffix(extension)
            if stems[source.stem.casefold()] > 1:
                place = place.with_name(source.name + extension)
            while place.name.casefold() in names:
                place = place.with_name(place.name + extension)
        if not self._output:
            # a.wav becomes a.wav.clean.wav if a.clean.wav may be a recording in its own right.
            while beside(place).name.casefold() in names:
                place = place.with_name(place.name + extension)
            return beside(place)
        if not self._is_in_place and self._lands_on_input(place, self._output):
            raise FileError(f"its output {place} is among the inputs; choose another folder")
        return place

    def _lands_on_input(self, place: Path, output: Path) -> bool:
        if self._inputs.covers(place) and not self._inputs.covers(output):
            return True
        is_input = os.path.lexists(place) and str(entry(place)) in self._entries
        return is_input and not self._is_output(place)

    def _cleaned_elsewhere(self, source: Path, target: Path) -> str | None:
        """What `source` is, if cleaning it in place would clean a recording a second time."""
        if not self._is_in_place or target.name != source.name:
            return None
        link = source
        while link.is_symlink() and os.path.exists(link):  # noqa: PTH110
            link = link.parent / link.readlink()
            if str(entry(link)) in self._entries:
                return "link"
        return "earlier output" if not source_of(source) and source in self._results else None

    @functools.cached_property
    def _entries(self) -> set[str]:
        """Where each input really is. A copy is walked, as a pass may be under way."""
        folders = copy.copy(self._inputs).by_folder(without=self._output)
        return {str(entry(job.path)) for jobs in folders for job in jobs}

    @functools.cached_property
    def _results(self) -> KnownResults:
        return KnownResults(self._inputs.folders)
