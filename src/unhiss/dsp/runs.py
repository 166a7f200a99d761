"""Runs of marked samples or frames."""

import numpy as np
from numpy.typing import NDArray


def run_edges(is_marked: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Where the first run starts and stops, then the second, and so on."""
    return np.flatnonzero(np.diff(is_marked, prepend=False, append=False))
