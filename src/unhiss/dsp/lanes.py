"""A block of sums held in vector registers, for the loops that LLVM will not keep there.

A block is `ROWS` vectors of `LANES` floats, which LLVM maps onto whatever vectors the machine
has. Arrays are contiguous float32, with flat indices. Nothing here checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, register_model

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_TARGET = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16
ROWS = 8 if "+avx512f" in _TARGET else 4  # eight registers of sums keep both multipliers busy
BLOCK = ROWS * LANES

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
_block = types.UniTuple(_LanesType("lanes"), ROWS)


class _Cursor:
    """Emits the code that reads an array from an index on."""

    def __init__(self, context: Any, builder: Any, kind: Any, array: Any, index: Any) -> None:
        self._builder = builder
        self._start = builder.gep(context.make_array(kind)(context, builder, array).data, [index])

    def address(self, row: int) -> Any:
        first = self._builder.gep(self._start, [ir.IntType(64)(row * LANES)])
        return self._builder.bitcast(first, _FLOATS.as_pointer())

    def vector(self, row: int) -> Any:
        return self._builder.load(self.address(row), align=4)

    def spread(self, offset: int) -> Any:
        """One number in every lane."""
        number = self._builder.load(self._builder.gep(self._start, [ir.IntType(64)(offset)]))
        first = self._builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
        return self._builder.shuffle_vector(first, first, _WORDS(None))

    def half(self, row: int) -> Any:
        """Each word packs two bfloat16 numbers: an even row's above the next row's."""
        words = self._builder.bitcast(self.vector(row // 2), _WORDS)
        if row % 2:
            return self._builder.bitcast(self._builder.shl(words, _WORDS([16] * LANES)), _FLOATS)
        return self._builder.bitcast(self._builder.and_(words, _WORDS([-1 << 16] * LANES)), _FLOATS)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cursor = _Cursor(context, builder, array, *values)
        return context.make_tuple(builder, _block, [cursor.vector(row) for row in range(ROWS)])

    return _block(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cursor = _Cursor(context, builder, array, *values[:2])
        for row in range(ROWS):
            builder.store(builder.extract_value(values[2], row), cursor.address(row), align=4)

    return types.none(array, types.int64, block), emit


def _adding(read_input: Callable[..., Any], read_weight: Callable[..., Any]) -> Callable[..., Any]:
    """`add(block, inputs, i, weights, j)`: each row, plus the input times that row's weight."""

    def add(_: Any, block: Any, inputs: Any, i: Any, weights: Any, j: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            x = read_input(_Cursor(context, builder, inputs, *values[1:3]), 0)
            cursor, sums = _Cursor(context, builder, weights, *values[3:]), []
            for row in range(ROWS):
                product = builder.fmul(x, read_weight(cursor, row), flags=["fast"])
                total = builder.extract_value(values[0], row)
                sums.append(builder.fadd(total, product, flags=["fast"]))
            return context.make_tuple(builder, _block, sums)

        return _block(block, inputs, types.int64, weights, types.int64), emit

    return intrinsic(add)


add_vector_times_numbers = _adding(_Cursor.vector, _Cursor.spread)
add_number_times_halves = _adding(_Cursor.spread, _Cursor.half)
