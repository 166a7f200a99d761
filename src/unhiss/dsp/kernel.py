"""The one way to compile a function: Numba, without the GIL, cached on disk."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

f32 = cast(Callable[[Any], float], np.float32)
"""Makes a number single precision, in Python or in a kernel."""

_PACKAGE = Path(__file__).parent.parent
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # no test for division by zero, which would stop vectorisation
    "fastmath": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no allocation, so no reference counting on every call of a stage
}


def kernel(function: Function, variant: str = "") -> Function:
    """Compile `function` at its first call.

    A kernel cannot allocate, so it is a plain loop over arrays that its caller owns, and it
    assumes that every number is finite. Its float literals are float32: `1.0 - x` keeps the
    precision of `x`, where `1 - x` would widen it. Each `variant` has a cache file of its own.
    """
    copy = _with_float32_literals(function)
    # Numba names the cache file after the function, and notices changes to its file alone.
    sources = _digest(Path(function.__code__.co_filename).parent) + variant
    copy.__qualname__ += "_" + hashlib.sha256(sources.encode()).hexdigest()[:12]
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(copy))
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(Function, numba.njit(**OPTIONS)(copy))


def inline(function: Function) -> Function:
    """Compile a helper into each kernel that calls it, so that their loops vectorise.

    Python must never call the result: it has no entry point.
    """
    compile_inline = numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)
    return cast(Function, compile_inline(_with_float32_literals(function)))


def _with_float32_literals(function: Callable[..., Any]) -> FunctionType:
    code = function.__code__
    literals = tuple(f32(value) if type(value) is float else value for value in code.co_consts)
    copy = FunctionType(
        code.replace(co_consts=literals), function.__globals__, None, function.__defaults__
    )
    functools.update_wrapper(copy, function)
    return copy


@functools.cache
def _digest(folder: Path) -> str:
    """A digest of every source that a kernel in `folder` can call."""
    digest = hashlib.sha256()
    for part in (_PACKAGE / "dsp", _PACKAGE / "stages", folder):
        for source in sorted(part.glob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()
