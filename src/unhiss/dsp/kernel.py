"""The one way to compile a function: Numba, without the GIL, cached on disk."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # no test for division by zero, which would stop vectorisation
    "fastmath": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no allocation, so no reference counting on every call of a stage
}


def kernel(function: Function, variant: str = "") -> Function:
    """Compile `function` at its first call.

    A kernel cannot allocate, so it is a plain loop over arrays that its caller owns, and it
    assumes that every number is finite. Each `variant` has a cache file of its own.
    """
    code = function.__code__
    copy = FunctionType(code, function.__globals__, None, function.__defaults__)
    functools.update_wrapper(copy, function)
    # Numba names the cache file after the function, and notices changes to its file alone.
    sources = _digest(Path(code.co_filename).parent) + variant
    copy.__qualname__ += "_" + hashlib.sha256(sources.encode()).hexdigest()[:12]
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(copy))
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(copy))


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it, so that their loops vectorise."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


@functools.cache
def _digest(folder: Path) -> str:
    """A digest of every source that a kernel in `folder` can call."""
    digest = hashlib.sha256()
    for part in (_PACKAGE / "dsp", _PACKAGE / "stages", folder):
        for source in sorted(part.glob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()
