"""The page: claimed before any work is done, and written when the work is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from unhiss import pages
from unhiss.dsp.samples import as_samples, check_rate
from unhiss.errors import AudioError
from unhiss.paths import PathLike, Sources
from unhiss.production.audit import Audit
from unhiss.production.times import clock
from unhiss.report import media
from unhiss.report.presenting import present
from unhiss.report.survey import Survey

_MOST_LISTED = 200


@dataclass
class Listing:
    """Recordings under a heading, each with a sentence. The first few are named."""

    heading: str
    count: int = 0
    rows: list[tuple[str, str]] = field(default_factory=list)

    def add(self, name: str, sentence: str) -> None:
        self.count += 1
        if self.count <= _MOST_LISTED:
            self.rows.append((name, sentence))


@dataclass
class Report:
    """`facts` go under the title. `total` counts those cleaned, if only some are shown."""

    facts: list[str] = field(default_factory=list)
    total: int = 0
    recordings: list[dict[str, object]] = field(default_factory=list)
    failed: Listing = field(default_factory=lambda: Listing("Not cleaned"))
    doubtful: Listing = field(default_factory=lambda: Listing("Speech may have been lost"))

    def add(self, name: str, survey: Survey, steps: Sequence[str] = ()) -> None:
        """`steps` are sentences on what was done beside denoising."""
        self.recordings.append(present(name, survey, steps))

    def add_enhanced(self, name: str, original: ArrayLike, cleaned: ArrayLike, rate: int) -> None:
        """Show a recording beside what any denoiser made of it, in the same shape and in step."""
        before, after = as_samples(original)[0], as_samples(cleaned)[0]
        if before.shape != after.shape:
            raise AudioError(f"the original is {before.shape}, but the result is {after.shape}")
        audit = Audit(check_rate(rate), before.shape[1])
        survey = Survey(audit.rate, audit.channels, audit=audit)
        audit.add(before, after)
        survey.add(before, after)
        self.add(name, survey)


@contextmanager
def new_report(
    path: PathLike, *, overwrite: bool = False, made_from: Sources = ()
) -> Iterator[Report]:
    """A report to add recordings to. The page is written if the block succeeds.

    It holds their sound, so it is as private as the files that it is `made_from`.
    """
    with pages.claim(path, overwrite=overwrite, made_from=made_from) as write:
        report = Report()
        yield report
        write(
            pages.render(
                "report/page.html",
                recordings=report.recordings,
                total=report.total or len(report.recordings),
                facts=report.facts,
                colours=media.COLOURS,
                range_db=media.RANGE_DB,
                lists=[each for each in (report.failed, report.doubtful) if each.count],
                failed=report.failed.count,
                clock=clock,
            )
        )
