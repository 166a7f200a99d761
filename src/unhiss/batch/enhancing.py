"""Enhancing one file of a corpus, unless that has been done."""

import inspect
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unhiss import audio
from unhiss.audio.tracks import if_several
from unhiss.batch.fingerprint import Fingerprints, package_digest
from unhiss.batch.inputs import FileJob
from unhiss.batch.locks import locked, remove_partials
from unhiss.batch.receipts import Receipt, Stamp, keep_receipt, path_between, receipt_for
from unhiss.enhancement.files import file_filter
from unhiss.enhancement.live import Enhancer
from unhiss.errors import AudioError, FileError
from unhiss.paths import name_digest, os_errors

Progress = Callable[[float, float | None], object]

_REHEARSAL_RATE = 16_000
_CLEANED_OTHERWISE = (
    "Already cleaned with other settings or another version, so left as it is; "
    "to clean it twice, choose another output."
)


@dataclass(frozen=True)
class Outcome:
    was_skipped: bool
    snrs: tuple[float | None, ...]  # before and after, in decibels, if they were asked for
    notes: tuple[str, ...] = ()


@dataclass
class Enhancement:
    """Settings for a whole corpus. Call it with a source and a target, in any process.

    `options` are the keywords of `enhance_file` that decide the sound. Each counts in receipts.
    """

    options: dict[str, Any]
    overwrite: bool = False
    jobs: int | None = 1  # threads for each file
    with_snrs: bool = False
    _package: str = field(init=False)
    _settings: str = field(init=False)

    def __post_init__(self) -> None:
        # A mistake is told once, not for every file, and workers find the kernels compiled.
        known = inspect.signature(Enhancer).parameters
        live = {name: value for name, value in self.options.items() if name in known}
        if isinstance(live.get("noise"), tuple):  # a stretch of each file
            del live["noise"]
        Enhancer(_REHEARSAL_RATE, **live)
        self._package = package_digest()
        self._settings = Fingerprints().of([self._package, self.options])

    def __call__(self, source: Path, target: Path, progress: Progress | None = None) -> Outcome:
        if package_digest() != self._package:
            raise FileError("its worker has another version of unhiss; install the same everywhere")
        if skipped := self._skipped(source, target):
            return skipped
        with locked(target):  # another run may have done it meanwhile
            return self._skipped(source, target) or self._enhance(source, target, progress)

    def _skipped(self, source: Path, target: Path) -> Outcome | None:
        """The outcome, if there is nothing to do. An output in the way is an error."""
        if not os.path.lexists(target):
            return None
        with os_errors(source, "read"):
            is_in_place = os.path.exists(target) and source.samefile(target)  # noqa: PTH110
        if not (receipt := receipt_for(target)):
            fault = "is the input" if is_in_place else "already exists, and is not known to be done"
        elif is_in_place:  # the original is gone, so there is nothing to start again from
            notes = () if receipt.settings == self._settings else (_CLEANED_OTHERWISE,)
            return Outcome(True, receipt.snrs or self._snrs(None, target), notes)
        elif receipt.settings != self._settings:
            fault = "was made with other settings or another version"
        elif not receipt.source.fits(source):
            fault = "was made from an older or another input"
        else:
            return Outcome(True, receipt.snrs or self._snrs(source, target))
        if not self.overwrite:
            raise FileError(f"{target} {fault}; pass --overwrite to replace it")
        return None

    def _enhance(self, source: Path, target: Path, progress: Progress | None) -> Outcome:
        stamp = Stamp.of(source)  # first, so that a change while it is read shows next time
        snrs: tuple[float | None, ...] = ()

        def sign(partial: Path) -> None:
            nonlocal snrs
            snrs = self._snrs(source, partial)
            output = Stamp.of(partial, will_move=True)
            keep_receipt(target)
            Receipt(path_between(target, source), stamp, output, self._settings, snrs).save(target)

        written = audio.rewrite(
            source,
            target,
            file_filter(source, jobs=self.jobs, **self.options),
            track=self.options.get("track"),
            overwrite=self.overwrite,
            progress=progress,
            threads=self.jobs != 1,
            before_naming=sign,
        )
        notes = written.notes
        if _gave_way(source, target):
            notes += (f"{source.suffix} cannot be written, so the result is {target.suffix}.",)
        return Outcome(False, snrs, notes)

    def _snrs(self, *files: Path | None) -> tuple[float | None, ...]:
        track = self.options.get("track")
        return tuple(_snr(f, track) if f else None for f in files) if self.with_snrs else ()


def _gave_way(source: Path, target: Path) -> bool:
    """Whether `target` has another extension because the source's own cannot be written."""
    if source.suffix == target.suffix or source.suffix.lower() not in audio.MEDIA_EXTENSIONS:
        return False
    return audio.output_path(source, source).suffix == target.suffix


def _snr(file: Path, track: audio.Track) -> float | None:
    """None for a file that is too short or silent to have one."""
    from unhiss.snr import estimate_snr_file

    try:
        return round(estimate_snr_file(file, track=if_several(file, track)).db, 2)
    except FileError as error:
        if isinstance(error.__cause__, AudioError):
            return None
        raise


def tidying(finished: Iterable[tuple[FileJob, Outcome]]) -> Iterator[tuple[FileJob, Outcome]]:
    """Pass them on. As each folder ends, remove what killed workers left of its outputs."""

    def target(pair: tuple[FileJob, Outcome]) -> Path:
        return pair[0].partner or pair[0].path

    for folder, pairs in itertools.groupby(finished, lambda pair: target(pair).parent):
        outputs = {}
        for pair in pairs:
            outputs[name_digest(target(pair))] = target(pair)
            yield pair
        remove_partials(folder, outputs)
