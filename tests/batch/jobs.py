"""Jobs for workers, which must be able to import them."""

import os
import signal
import time

from unhiss.errors import FileError


def square(number):
    """Slow for 0, refuses 3, and kills its worker for −1."""
    if number == 0:
        time.sleep(0.3)
    if number == 3:
        raise FileError("three: is refused")
    if number == -1:
        os.kill(os.getpid(), signal.SIGKILL)
    return number**2
