"""The files of a finished study."""

import json
import math
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from unhiss import pages
from unhiss.batch.tables import csv_writer
from unhiss.errors import FileError
from unhiss.pages.figures import embed, styled_figure
from unhiss.paths import atomic, entry, make_folder, real
from unhiss.side_outputs import side_output
from unhiss.studies.report import Figure, Report
from unhiss.studies.study import Row, Study
from unhiss.studies.verdicts import Verdict

PAGE, RESULTS, VERDICTS = "index.html", "results.csv", "verdicts.csv"


def names(report: Report) -> list[str]:
    """Every file that `write` makes."""
    pictures = [_picture(figure) for figure in _figures(report)]
    return [PAGE, RESULTS, *([VERDICTS] if report.claims else []), *pictures, *report.files]


def check_free(folder: Path, files: Iterable[str]) -> None:
    for name in files:
        if os.path.lexists(folder / name):
            raise FileError(
                f"{folder / name}: is from other settings, data or code;"
                " choose another folder, or pass --overwrite"
            )


def write(
    folder: Path, study: Study, rows: list[Row], report: Report, inputs: Collection[Path]
) -> None:
    """What may hold the sound of `inputs` is as private as they are, and none is replaced."""
    taken = set(map(real, inputs))
    for path in (folder / name for name in names(report)):
        if entry(path) in taken:
            raise FileError(f"{path}: is among the study's recordings; choose another folder")
        make_folder(path.parent)
    _write_csv(folder / RESULTS, rows)
    if report.claims:
        _write_csv(folder / VERDICTS, list(_verdict_rows(report)))
    for name, fill in report.files.items():
        with atomic(folder / name, made_from=inputs) as partial:
            fill(partial)
    drawings = {}
    for figure in _figures(report):
        with styled_figure(figure.width, figure.height) as canvas:
            figure.draw(canvas)
            with side_output(folder / _picture(figure), made_from=inputs) as partial:
                canvas.savefig(partial, format="png", dpi=110)
            canvas.set_layout_engine("none")  # laid out already, and that is the slow part
            drawings[figure.name] = embed(canvas, figure.caption)
    page = pages.render(
        "studies/page.html",
        study=study,
        report=report,
        drawings=drawings,
        settings=json.dumps(asdict(study), indent=2, ensure_ascii=False, default=str),
        verdicts=list(Verdict),
        number=number,
    )
    with pages.claim(folder / PAGE, overwrite=True, made_from=inputs) as write_page:
        write_page(page)


def number(value: float, digits: int) -> str:
    """A figure for a table, with a true minus sign."""
    return f"{value:z.{digits}f}".replace("-", "−") if math.isfinite(value) else "–"


def _figures(report: Report) -> list[Figure]:
    return [part for one in report.sections for part in one.parts if isinstance(part, Figure)]


def _picture(figure: Figure) -> str:
    return f"figures/{figure.name}.png"


def _write_csv(path: Path, rows: list[Row]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with csv_writer(path, columns, overwrite=True) as add:
        for row in rows:
            add(row)


def _verdict_rows(report: Report) -> Iterator[Row]:
    for index, claim in enumerate(report.claims, 1):
        for place, check in enumerate([*claim.checks, *claim.asides]):
            found = check.found
            yield {
                "number": index,
                "claim": claim.text,
                "claim_verdict": claim.verdict,
                "check": check.text,
                "claimed": check.claimed,
                "mean": found.mean,
                "low": found.low,
                "high": found.high,
                "verdict": check.verdict,
                "role": "check" if place < len(claim.checks) else "aside",
            }
