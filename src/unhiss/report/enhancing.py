"""Surveying recordings while they are enhanced."""

from dataclasses import dataclass, field

from unhiss.enhancement.cleaning import Cleaning, Watcher
from unhiss.production.audit import Audit
from unhiss.report.page import Report
from unhiss.report.survey import MAX_PASSAGES, Survey


@dataclass
class Surveys:
    """One for each track of a recording, and sentences on what was done to it."""

    tracks: list[Survey] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)

    def watch(self, cleaning: Cleaning, passages: int = MAX_PASSAGES) -> None:
        """Call it before `cleaning` runs, and `finish` after."""

        def start(audit: Audit) -> Watcher:
            survey = Survey(audit.rate, audit.channels, audit=audit, passages=passages)
            self.tracks.append(survey)
            return survey.add

        cleaning.watch = start

    def finish(self, cleaning: Cleaning) -> None:
        for survey in self.tracks:
            survey.finish()
        self.steps = _steps(cleaning)

    def add_to(self, report: Report, name: str) -> None:
        for number, survey in enumerate(self.tracks, 1):
            report.add(f"{name}, track {number}" if self.tracks[1:] else name, survey, self.steps)


def _steps(cleaning: Cleaning) -> list[str]:
    options = cleaning.options
    steps = list(cleaning.advice)
    if options.declip:
        was_clipped = any(each.is_clipped for each in cleaning.audited)
        steps.append("Clipped peaks were rebuilt." if was_clipped else "It was not clipped.")
    if options.level:
        steps.append("Loud and quiet talkers were evened out.")
    if options.loudness is not None:
        steps.append(f"The loudness was aimed at {options.loudness:g} LUFS.".replace("-", "−"))
    steps += cleaning.notes
    if options.sets_level:
        steps.append("This page plays it at the original's level, so that the two compare fairly.")
    return steps
