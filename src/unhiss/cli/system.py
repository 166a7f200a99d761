"""What the command must do for itself, so that it behaves on Windows as it does elsewhere."""

import errno
import glob
import io
import os
import signal
import sys
from typing import Any


def arguments() -> list[str]:
    """With `*` and `?` expanded, which Windows leaves to each program."""
    given = sys.argv[1:]
    return [name for one in given for name in _expanded(one)] if sys.platform == "win32" else given


def _expanded(argument: str) -> list[str]:
    """Typer's own expansion would take `take[1].wav` for `take1.wav`."""
    is_pattern = "*" in argument or "?" in argument
    names = glob.glob(argument.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
    return sorted(names) or [argument]


def exit_on_signals() -> None:
    """By an exception, which lets `atomic` remove its partial file."""
    for name in ("SIGTERM", "SIGBREAK") if sys.platform == "win32" else ("SIGTERM",):
        signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))


def prepare_output() -> None:
    """Standard output escapes what its encoding lacks, and says so if its reader has gone."""
    if not isinstance(output := sys.stdout, io.TextIOWrapper):
        return
    if sys.platform == "win32" and not output.isatty():
        pipe = _Pipe(output.fileno(), "w", closefd=False)
        pipe.name = output.name
        sys.stdout = output = io.TextIOWrapper(io.BufferedWriter(pipe), output.encoding)
    output.reconfigure(errors="backslashreplace")


class _Pipe(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno != errno.EINVAL:  # as Windows calls a closed pipe
                raise
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
