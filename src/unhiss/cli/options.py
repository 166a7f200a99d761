"""Options that several commands share, and what their text means."""

import tomllib
from pathlib import Path
from typing import Annotated

import typer

from unhiss import audio
from unhiss.batch.manifests import Line, read_list
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.configuring import configure
from unhiss.enhancement.method import Method
from unhiss.errors import FileError, SettingError
from unhiss.stages import Network

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs that exist.")]
ListFile = Annotated[
    Path | None,
    typer.Option("--list", metavar="FILE|-", help="Further inputs: a path a line, or a manifest."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line and file.")]
Csv = Annotated[
    Path | None, typer.Option("--csv", metavar="FILE", help="Write the results as a table.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", help="Cores to use. By default, all."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster."),
]
Track = Annotated[
    str | None,
    typer.Option("--track", metavar="N|all", help="The sound track to take, counted from 1."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting or swap a stage, as in floor.level_db=-15 or noise=imcra.",
    ),
]


def lines_from(arguments: list[str] | None, list_file: Path | None) -> list[Line]:
    """The inputs on the command line, and those in the file that `--list` names."""
    lines = []
    for name in arguments or []:
        lines += (
            read_list(name) if Path(name).suffix.lower() in (".json", ".jsonl") else [Line(name)]
        )
    lines += read_list(list_file) if list_file else []
    if not lines and list_file:
        raise FileError(f"{list_file}: lists no files; give one path a line")
    if not lines or not all(line.path for line in lines):  # which would mean the working folder
        raise typer.BadParameter("name a file or a folder to read.")
    return lines


def paths_from(
    arguments: list[str] | None, list_file: Path | None, *, measures: bool = False
) -> list[str]:
    """The same, for a command that takes whole files. One that `measures` them refuses segments."""
    lines = [
        line for line in lines_from(arguments, list_file) if not (line.error and line.has_failed)
    ]
    if error := next((line.error for line in lines if line.error), None):
        raise error
    if not lines:
        raise FileError(f"{list_file or 'the manifest'}: lists only failures")
    if measures and (segment := next((line for line in lines if "offset" in line.keys), None)):
        raise FileError(
            f"{segment.path}: is listed with an offset; unhiss assess measures segments"
        )
    return [line.path for line in lines]


def track_from(text: str | None) -> audio.Track:
    if text is None:
        return None
    if text.lower() == "all":
        return "all"
    if not text.isdecimal() or not int(text):
        raise SettingError(f"--track takes a number from 1, or all, not {text!r}")
    return int(text)


def method_with(name: str, changes: list[str] | None, model: Path | None = None) -> Method:
    """The method that `--method`, `--set` and `--model` describe."""
    table: dict[str, object] = {}
    for change in changes or []:
        key, has_value, text = change.partition("=")
        if not has_value:
            raise SettingError(f"--set takes KEY=VALUE, as in floor.level_db=-15, not {change!r}")
        try:
            table[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            table[key.strip()] = text.strip()
    if model:
        if not isinstance(find_method(name).prior, Network):
            table["prior"] = "network"
        table["prior.model"] = str(model.absolute())
    return configure(name, table)


def noise_from(text: str | None) -> Path | tuple[float, float] | None:
    """What `--noise` names: a file, or a stretch."""
    if text is None:
        return None
    if Path(text).exists():
        return Path(text).absolute()  # a cluster has its own working folder
    return stretch_from(text, "--noise takes a file that exists or")


def stretch_from(text: str, takes: str) -> tuple[float, float]:
    """START-STOP, in seconds or as minutes:seconds. `takes` opens the message if it is not."""
    try:
        start, stop = (
            sum(float(part) * 60**i for i, part in enumerate(reversed(time.split(":"))))
            for time in text.split("-")
        )
    except ValueError:
        raise SettingError(f"{takes} a range such as 0-1.5 or 1:02-1:04, not {text!r}") from None
    return start, stop
