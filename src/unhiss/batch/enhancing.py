"""Enhancing one file of a corpus, unless that has been done."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from unhiss import audio
from unhiss.audio.formats import READ_ONLY
from unhiss.batch.fingerprint import package_digest, settings_digest
from unhiss.batch.inputs import FileJob
from unhiss.batch.receipts import Receipt, Stamp, path_between, receipt_for
from unhiss.enhancement.configuring import describe
from unhiss.enhancement.files import file_filter
from unhiss.enhancement.live import Enhancer
from unhiss.enhancement.method import Method
from unhiss.errors import AudioError, FileError
from unhiss.paths import name_digest, os_errors, remove_partials

_REHEARSAL_RATE = 16_000


@dataclass(frozen=True)
class Outcome:
    was_skipped: bool
    snrs: tuple[float | None, ...]  # before and after, in decibels, if they were asked for
    notes: tuple[str, ...] = ()


@dataclass
class Enhancement:
    """Settings for a whole corpus. Call it with a source and a target, in any process."""

    method: Method
    max_reduction_db: float | None = None
    noise: Path | tuple[float, float] | None = None
    overwrite: bool = False
    threads: bool = False
    with_snrs: bool = False
    _package: str = field(init=False, default_factory=package_digest)
    _settings: str = field(init=False)

    def __post_init__(self) -> None:
        # A mistake is told once, not for every file, and workers find the kernels compiled.
        noise = self.noise if isinstance(self.noise, Path) else None
        Enhancer(
            _REHEARSAL_RATE, method=self.method, max_reduction_db=self.max_reduction_db, noise=noise
        )
        options = {"max_reduction_db": self.max_reduction_db, "noise": self.noise}
        self._settings = settings_digest({"method": describe(self.method), **options})

    def __call__(self, source: Path, target: Path) -> Outcome:
        if package_digest() != self._package:
            raise FileError("its worker has another version of unhiss; install the same everywhere")
        with os_errors(source, "read"):
            is_in_place = os.path.exists(target) and source.samefile(target)  # noqa: PTH110
        if os.path.lexists(target):
            receipt = receipt_for(target)
            fault = self._fault(source, receipt, is_in_place)
            if receipt and not fault:
                return Outcome(
                    True, receipt.snrs or self._snrs(None if is_in_place else source, target)
                )
            if not self.overwrite:
                raise FileError(f"{target} {fault}; pass --overwrite to replace it")
        return self._enhance(source, target)

    def _fault(self, source: Path, receipt: Receipt | None, is_in_place: bool) -> str | None:
        """Why the output that exists is not the finished one."""
        if not receipt:
            return "is the input" if is_in_place else "already exists, and is not known to be done"
        if receipt.settings != self._settings:
            return "was made with other settings or another version"
        if not is_in_place and not receipt.source.fits(source):
            return "was made from an older or another input"
        return None

    def _enhance(self, source: Path, target: Path) -> Outcome:
        stamp = Stamp.of(source)  # first, so that a change while it is read shows next time
        snrs: tuple[float | None, ...] = ()

        def sign(partial: Path) -> None:
            nonlocal snrs
            snrs = self._snrs(source, partial)
            output = Stamp.of(partial, will_move=True)
            Receipt(path_between(target, source), stamp, output, self._settings, snrs).save(target)

        with os_errors(target, "written"):
            target.parent.mkdir(parents=True, exist_ok=True)
        written = audio.rewrite(
            source,
            target,
            file_filter(source, self.method, self.max_reduction_db, self.noise),
            overwrite=self.overwrite,
            threads=self.threads,
            before_naming=sign,
        )
        notes = written.notes
        if source.suffix.lower() in READ_ONLY:
            notes += (f"{source.suffix} cannot be written, so the result is {target.suffix}.",)
        return Outcome(False, snrs, notes)

    def _snrs(self, *files: Path | None) -> tuple[float | None, ...]:
        return tuple(_snr(file) if file else None for file in files) if self.with_snrs else ()


def _snr(file: Path) -> float | None:
    """None for a file that is too short or silent to have one."""
    from unhiss.snr import estimate_snr_file

    try:
        return round(estimate_snr_file(file).db, 2)
    except FileError as error:
        if isinstance(error.__cause__, AudioError):
            return None
        raise


def tidying(finished: Iterable[tuple[FileJob, Outcome]]) -> Iterator[tuple[FileJob, Outcome]]:
    """Pass them on. As each folder ends, remove what killed workers left of its outputs."""

    def target(pair: tuple[FileJob, Outcome]) -> Path:
        return pair[0].partner or pair[0].path

    for folder, pairs in itertools.groupby(finished, lambda pair: target(pair).parent):
        digests = set()
        for pair in pairs:
            digests.add(name_digest(target(pair)))
            yield pair
        remove_partials(folder, digests)
