"""One offline page on which to hear and see what was done to a recording."""

from unhiss.report.page import Report, new_report

__all__ = ["Report", "new_report"]
