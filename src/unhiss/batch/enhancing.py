"""Enhancing one file of a corpus, unless that has been done."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unhiss import audio
from unhiss.audio.streams import Progress
from unhiss.batch.fingerprint import Fingerprints, package_digest
from unhiss.batch.inputs import FileJob
from unhiss.batch.locks import locked, remove_partials
from unhiss.batch.receipts import Receipt, Stamp, keep_receipt, path_between, receipt_for
from unhiss.dsp.processors import run_whole
from unhiss.enhancement.cleaning import Cleaning
from unhiss.enhancement.options import Options
from unhiss.errors import FileError
from unhiss.paths import name_digest, os_errors

if TYPE_CHECKING:
    from unhiss.report.enhancing import Surveys

_WARM_UP_RATE = 16_000
_CLEANED_OTHERWISE = (
    "Already cleaned with other settings or another version, so left as it is; "
    "to clean it twice, choose another output."
)


@dataclass(frozen=True)
class Outcome:
    was_skipped: bool
    snrs: tuple[float | None, ...]  # before and after, in decibels
    losses: tuple[str, ...] = ()  # sentences on where speech may have gone
    notes: tuple[str, ...] = ()
    sound: "Surveys | Path | None" = None  # for a report; a skipped file's is its original


@dataclass
class Enhancement:
    """Settings for a whole corpus. Call it with a source and a target, in any process.

    `options` and `track` decide the sound, and so count in receipts.
    """

    options: Options
    track: audio.Track = None
    overwrite: bool = False
    jobs: int | None = 1  # threads for each file
    passages: int = 0  # to keep of each file, for a report
    _package: str = field(init=False)
    _settings: str = field(init=False)

    def __post_init__(self) -> None:
        # A mistake is told once, not for every file, and workers find the kernels compiled.
        is_stretch = isinstance(self.options.noise, tuple)  # of each file
        options = replace(self.options, noise=None) if is_stretch else self.options
        hiss = np.random.default_rng(0).random((_WARM_UP_RATE // 10, 1), np.float32)
        run_whole(options.denoiser(_WARM_UP_RATE, 1).for_stream(), hiss)
        self._package = package_digest()
        self._settings = Fingerprints().of([self._package, self.options, self.track])

    def cleaning_of(self, source: Path) -> Cleaning:
        return Cleaning(source, self.options, self.track, self.jobs)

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
            return Outcome(True, receipt.snrs, receipt.losses, notes)
        elif receipt.settings != self._settings:
            fault = "was made with other settings or another version"
        elif not receipt.source.fits(source):
            fault = "was made from an older or another input"
        else:
            return Outcome(True, receipt.snrs, receipt.losses, sound=source)
        if not self.overwrite:
            raise FileError(f"{target} {fault}; pass --overwrite to replace it")
        return None

    def _enhance(self, source: Path, target: Path, progress: Progress | None) -> Outcome:
        stamp = Stamp.of(source)  # first, so that a change while it is read shows next time
        cleaning, surveys = self.cleaning_of(source), None
        if self.passages:
            from unhiss.report.enhancing import Surveys

            surveys = Surveys()
            surveys.watch(cleaning, self.passages)

        def sign(partial: Path) -> None:
            stamps = stamp, Stamp.of(partial, will_move=True)
            findings = _snrs(cleaning), cleaning.losses
            keep_receipt(target)
            Receipt(path_between(target, source), *stamps, self._settings, *findings).save(target)

        written = cleaning.write(
            target, overwrite=self.overwrite, progress=progress, before_naming=sign
        )
        notes = (*written.notes, *cleaning.advice)
        if _gave_way(source, target):
            notes += (f"{source.suffix} cannot be written, so the result is {target.suffix}.",)
        if surveys:
            surveys.finish(cleaning)
        return Outcome(False, _snrs(cleaning), cleaning.losses, notes, surveys)


def _gave_way(source: Path, target: Path) -> bool:
    """Whether `target` has another extension because the source's own cannot be written."""
    if source.suffix == target.suffix or source.suffix.lower() not in audio.MEDIA_EXTENSIONS:
        return False
    return audio.output_path(source, source).suffix == target.suffix


def _snrs(cleaning: Cleaning) -> tuple[float | None, ...]:
    """Of the noisiest track. A file that is too short or silent has none."""
    pairs = [(each.snr_before_db, each.snr_after_db) for each in cleaning.audited]
    return min((pair for pair in pairs if pair[0] is not None), default=(None, None))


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
