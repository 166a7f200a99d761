"""Calling a kernel many times over with the same state."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

_CALLS_BEFORE_BINDING = 50


class Bound:
    """`kernel`, with its first arguments fixed. The others are arrays that keep their dtype.

    Numba works out the types of named tuples anew at every call, which takes longer than a frame
    of a live stream does. Once it is worth the cost, this goes straight to the compiled code.
    """

    def __init__(self, kernel: Any, *state: object) -> None:
        self._kernel, self._state, self._calls = kernel, state, 0
        self._entry: Callable[..., Any] = kernel

    def __call__(self, *arrays: NDArray[Any]) -> Any:
        arguments = (*self._state, *map(np.ascontiguousarray, arrays))
        self._calls += 1
        if self._calls == _CALLS_BEFORE_BINDING and hasattr(self._kernel, "compile"):
            self._entry = self._kernel.compile(tuple(map(numba.typeof, arguments)))
        return self._entry(*arguments)
