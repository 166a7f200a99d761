"""`unhiss methods`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from unhiss.cli.console import print_table
from unhiss.cli.options import Changes, method_with
from unhiss.enhancement.catalogue import CATALOGUE
from unhiss.enhancement.configuring import describe
from unhiss.separation.method import CATALOGUE as SEPARATORS
from unhiss.snr import METHODS as SNR_METHODS


def methods(
    name: Annotated[
        str | None, typer.Argument(help="An enhancement method, to show its settings.")
    ] = None,
    changes: Changes = None,
) -> None:
    """List the methods, or show the settings of one."""
    if name:
        print(*_lines(describe(method_with(name, changes))), sep="\n")
        return
    jobs = {"enhance": {key: entry.summary for key, entry in CATALOGUE.items()}}
    jobs["separate"] = {key: entry.summary for key, entry in SEPARATORS.items()}
    jobs["snr"] = SNR_METHODS
    rows = [(job, *method) for job, summaries in jobs.items() for method in summaries.items()]
    print_table(["Command", "Method", "What it is"], rows, text_columns=3)


def _lines(table: dict[str, Any], path: str = "") -> Iterator[str]:
    """TOML with dotted keys, which both `--set` and a study file take."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _lines(value, f"{path}{key}.")
        else:
            yield f"{path}{key} = {json.dumps(value, ensure_ascii=False)}"
