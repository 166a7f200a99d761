"""The command line: a file for each command, which imports what is slow only when it runs."""

from unhiss.cli.app import main

__all__ = ["main"]
