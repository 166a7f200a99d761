"""One tile of a matrix product, with its sums in vector registers, where LLVM would not keep them.

LLVM maps a vector of `LANES` floats onto whatever vectors the machine has. Arrays are contiguous
float32, and are read from their first element. Nothing here checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

_TARGET = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_HAS_32_REGISTERS = "+avx512f" in _TARGET

LANES = 16
ROWS = 5
# Outputs of a tile. Each fills the registers, so as to keep both multipliers busy.
SHARED_COLUMNS = LANES * (4 if _HAS_32_REGISTERS else 1)
DENSE_COLUMNS = LANES * (8 if _HAS_32_REGISTERS else 4)

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)
_INDEX = ir.IntType(64)


def _vector_at(builder: Any, pointer: Any, number: int) -> Any:
    return builder.bitcast(builder.gep(pointer, [_INDEX(number * LANES)]), _FLOATS.as_pointer())


def _whole(builder: Any, pointer: Any, number: int) -> Any:
    return builder.load(_vector_at(builder, pointer, number), align=4)


def _half(builder: Any, pointer: Any, number: int) -> Any:
    """Each word packs two bfloat16 numbers: an even vector's above the next one's."""
    words = builder.bitcast(_whole(builder, pointer, number // 2), _WORDS)
    if number % 2:
        return builder.bitcast(builder.shl(words, _WORDS([16] * LANES)), _FLOATS)
    return builder.bitcast(builder.and_(words, _WORDS([-1 << 16] * LANES)), _FLOATS)


def _in_every_lane(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WORDS(None))


def _tile(rows: int, columns: int, read_weights: Callable[..., Any]) -> Callable[..., None]:
    """`tile(weights, bias, inputs, x, x_stride, out, out_stride)` sets `columns` outputs in each of
    `rows` rows, from `inputs` numbers in each row of `x`."""
    vectors, words = range(columns // LANES), columns // (2 if read_weights is _half else 1)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        weights, bias, inputs, x, x_stride, out, out_stride = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        x_rows, out_rows = (
            [builder.gep(first, [builder.mul(stride, _INDEX(row))]) for row in range(rows)]
            for first, stride in ((x, x_stride), (out, out_stride))
        )
        sums = [
            [cgutils.alloca_once_value(builder, _whole(builder, bias, v)) for v in vectors]
            for _ in range(rows)
        ]
        with cgutils.for_range(builder, inputs) as loop:
            at = builder.gep(weights, [builder.mul(loop.index, _INDEX(words))])
            factors = [read_weights(builder, at, v) for v in vectors]
            for x_row, row_sums in zip(x_rows, sums, strict=True):
                number = _in_every_lane(builder, builder.load(builder.gep(x_row, [loop.index])))
                for factor, total in zip(factors, row_sums, strict=True):
                    product = builder.fmul(number, factor, flags=["contract"])
                    builder.store(
                        builder.fadd(builder.load(total), product, flags=["contract"]), total
                    )
        for out_row, row_sums in zip(out_rows, sums, strict=True):
            for v, total in enumerate(row_sums):
                builder.store(builder.load(total), _vector_at(builder, out_row, v), align=4)

    def tile(_: Any, w: Any, b: Any, n: Any, x: Any, i: Any, out: Any, j: Any) -> Any:
        return types.none(w, b, types.int64, x, types.int64, out, types.int64), emit

    return extending.intrinsic(tile)


shared_tile = _tile(ROWS, SHARED_COLUMNS, _whole)
narrow_tile = _tile(ROWS, LANES, _whole)
dense_tile = _tile(1, DENSE_COLUMNS, _half)
