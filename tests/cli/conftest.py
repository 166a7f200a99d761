import os
import signal
import sys
import warnings
from types import SimpleNamespace

import pytest

from unhiss.cli import main


@pytest.fixture
def unhiss(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder. Gives `status`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["unhiss", *map(os.fspath, arguments)])
        on_terminate = signal.getsignal(signal.SIGTERM)
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ending:
            main()
        signal.signal(signal.SIGTERM, on_terminate)
        out, err = capsys.readouterr()
        err = "".join(line for line in err.splitlines(True) if not line.startswith("Compiling"))
        return SimpleNamespace(status=ending.value.code or 0, out=out, err=err)

    return run
