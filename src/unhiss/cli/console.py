"""Messages and progress go to standard error, and results to standard output."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, TextIO

from numba.core import event
from rich.console import Console

from unhiss.errors import SettingError

_messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def binary_pipe(stream: TextIO | None, kind: str) -> BinaryIO:
    if not stream or stream.isatty():
        raise SettingError(f"standard {kind} is not a pipe; connect one, or name a file")
    return stream.buffer


def printable(text: object) -> str:
    """`text` on one line, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def say(message: str) -> None:
    _messages.print(printable(message))


def print_table(
    header: list[str],
    rows: Iterable[Iterable[object]],
    text_columns: int = 1,
    last_is_text: bool = False,
) -> None:
    """Plain columns: the first `text_columns` to the left, and figures to the right."""
    lines = [header, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.ljust(width)
            if column < text_columns or (last_is_text and column == len(line) - 1)
            else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


def shows_progress() -> bool:
    return _messages.is_terminal


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, float | None], None]]:
    """A function to call with the work done and the total. Only a terminal shows the bar."""
    if not shows_progress():
        yield lambda done, total: None
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=_messages, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class _FirstCompile(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, _: Any) -> None:
        if not self.has_spoken:
            self.has_spoken = True
            say("Compiling for this machine, and caching the result. It takes a few seconds.")

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def announce_compiling() -> Iterator[None]:
    with event.install_listener("numba:compile", _FirstCompile()):
        yield
