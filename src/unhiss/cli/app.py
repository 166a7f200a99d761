"""The list of commands, and how any of them ends."""

import gc
import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from unhiss import __version__
from unhiss.cli import assess, enhance, export, listen, methods, mix, score, separate, snr, study
from unhiss.cli.console import announce_compiling, say
from unhiss.cli.system import arguments, exit_on_signals, prepare_output
from unhiss.errors import UnhissError
from unhiss.paths import refused

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(enhance.enhance)
app.command()(separate.separate)
app.command()(assess.assess)
app.command()(snr.snr)
app.command()(snr.train_snr)
app.command()(score.score)
app.command()(separate.score_separation)
app.command()(mix.mix)
app.command()(study.study)
app.command()(listen.listen)
app.command()(listen.mos)
app.command()(export.export)
app.command()(methods.methods)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        print("unhiss", __version__)
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Take the noise out of speech, separate talkers, estimate SNR and score quality."""


def main() -> NoReturn:
    """Run the command. Whatever bad input causes ends in one line and a non-zero status."""
    gc.set_threshold(50_000)  # Numba makes many objects that last, and each sweep visits them all
    exit_on_signals()
    prepare_output()
    warnings.showwarning = lambda message, *where, **file: say(str(message))
    status = 0
    try:
        with announce_compiling():
            status = app(arguments() or ["--help"], prog_name="unhiss", standalone_mode=False)
            sys.stdout.flush()
    except UnhissError as error:
        _fail(str(error), 1)
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}; see --help", 2)
    except MemoryError:
        _fail("out of memory", 1)
    except BrokenPipeError:
        _drop_output()
    except SystemExit as ending:
        if not isinstance(ending.__context__, BrokenPipeError):  # which Typer calls a failure
            raise
        _drop_output()
    except OSError as error:
        _fail(str(refused(error.filename, "used", error)) if error.filename else str(error), 1)
    sys.exit(status)


def _fail(message: str, status: int) -> NoReturn:
    say(f"unhiss: {message}")
    try:
        sys.stdout.flush()
    except OSError:
        _drop_output()
    sys.exit(status)


def _drop_output() -> None:
    """Standard output takes no more, and Python would complain of that as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
