"""The one way to compile a function: Numba, without the GIL, cached on disk."""

import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from unhiss.dsp.kernel_cache import KernelCache
from unhiss.sources import PACKAGE, sources_digest

Function = TypeVar("Function", bound=Callable[..., Any])

f32 = cast(Callable[[Any], float], np.float32)
"""Makes a number single precision, in Python or in a kernel."""

OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # no test for division by zero, which would stop vectorisation
    "fastmath": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no allocation, so no reference counting on every call of a stage
}


def kernel(function: Function, variant: str = "", *, allocates: bool = False) -> Function:
    """Compile `function` at its first call.

    Unless it `allocates`, a kernel is a plain loop over arrays that its caller owns. It assumes
    that every number is finite. Its float literals are float32: `1.0 - x` keeps the precision of
    `x`, where `1 - x` would widen it. Each `variant` has a cache file of its own.
    """
    copy, source = _with_float32_literals(function), Path(function.__code__.co_filename)
    sources = _digest(source.parent) + variant
    copy.__qualname__ += "_" + hashlib.sha256(sources.encode()).hexdigest()[:12]
    compiled = numba.njit(**OPTIONS | {"_nrt": allocates})(copy)
    if os.path.isfile(source):  # noqa: PTH113  # no digest covers what was typed at a prompt
        compiled._cache = KernelCache(copy)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into each kernel that calls it, so that their loops vectorise.

    Python must never call the result: it has no entry point.
    """
    compile_inline = numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)
    return cast(Function, compile_inline(_with_float32_literals(function)))


def fusable(function: Function) -> Function:
    """Mark a function that only makes arrays and calls kernels, so that a kernel may call it too.

    Python runs it as it is, which needs no compiling. A live stream has too few frames to hide
    Python's cost, and fuses such functions into one kernel that `allocates`.
    """
    return cast(Function, register_jitable(function))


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
    parts = {PACKAGE / "dsp", PACKAGE / "stages", folder}
    return sources_digest(source for part in parts for source in part.glob("*.py"))
