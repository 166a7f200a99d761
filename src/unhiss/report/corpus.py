"""A report on many files: those that failed, and the few that most need a listen."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from unhiss.enhancement.cleaning import Cleaning
from unhiss.errors import UnhissError
from unhiss.report.enhancing import Surveys
from unhiss.report.page import Report
from unhiss.report.survey import MAX_PASSAGES


@dataclass(frozen=True, order=True)
class _Candidate:
    is_whole: bool  # whether no speech seems lost
    snr_db: float
    name: str
    sound: Surveys | Path = field(compare=False)


class CorpusReport:
    """Tell it of each file as the run ends it, and then call `finish`."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._worst: list[_Candidate] = []

    def add_failure(self, name: str, error: Exception, source: Path, target: Path | None) -> None:
        cause = str(error).removeprefix(f"{source}: ")
        for path in filter(None, (target, source)):  # the page is for showing to others
            for folder in (path.absolute().parent, path.parent):
                if folder.name:
                    cause = cause.replace(f"{folder}{os.sep}", "").replace(f"{folder}:", "folder:")
        self._report.failed.add(name, cause)

    def add(
        self, name: str, losses: tuple[str, ...], snr_db: float | None, sound: Surveys | Path | None
    ) -> None:
        """The `sound` of a file that was done earlier is its original, if that is still there."""
        self._report.total += 1
        if losses:
            self._report.doubtful.add(name, " ".join(losses))
        if sound:
            newest = _Candidate(not losses, math.inf if snr_db is None else snr_db, name, sound)
            self._worst = sorted([*self._worst, newest])[:MAX_PASSAGES]

    def finish(self, cleaning_of: Callable[[Path], Cleaning], passages: int) -> None:
        for candidate in self._worst:
            if isinstance(surveys := candidate.sound, Path):
                # Its receipt shows that the same input and settings made what was written.
                cleaning, surveys = cleaning_of(surveys), Surveys()
                with suppress(UnhissError):
                    surveys.watch(cleaning, passages)
                    cleaning.listen()
                    surveys.finish(cleaning)
                    surveys.add_to(self._report, candidate.name)
            else:
                surveys.add_to(self._report, candidate.name)
