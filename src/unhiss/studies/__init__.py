"""Experiments that are seeded, run on every core, resume, and end in a CSV file and a page.

A kind of study is a `Study`: settings that make `Job`s, whose rows it turns into a `Report`.
"""

from unhiss.errors import import_extra

for _module in ("jinja2", "matplotlib", "pandas"):
    import_extra(_module, "study")

from unhiss.studies.intervals import Estimate, estimate  # noqa: E402
from unhiss.studies.report import Figure, Report, Section, Table  # noqa: E402
from unhiss.studies.running import run_study  # noqa: E402
from unhiss.studies.study import Job, Row, Study  # noqa: E402
from unhiss.studies.study_file import load_study  # noqa: E402
from unhiss.studies.verdicts import Check, Claim, Verdict  # noqa: E402

__all__ = [
    "Check",
    "Claim",
    "Estimate",
    "Figure",
    "Job",
    "Report",
    "Row",
    "Section",
    "Study",
    "Table",
    "Verdict",
    "estimate",
    "load_study",
    "run_study",
]
