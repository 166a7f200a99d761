"""One tile of a product of 16-bit matrices, with its sums kept in vector registers.

Numba's own loops would not keep them there. LLVM maps a vector of `LANES` numbers onto whatever
vectors the machine has. Arrays are contiguous, and are read from their first element. Nothing here
checks bounds.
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
# Inputs that a lane takes at once. x86 multiplies and adds a pair in the time of one float.
DEPTH = 2 if "+sse2" in _TARGET else 1
# Outputs of a tile. Each fills the registers, so as to keep both multipliers busy.
SHARED_COLUMNS = LANES * (4 if _HAS_32_REGISTERS else 1)
DENSE_COLUMNS = LANES * (8 if _HAS_32_REGISTERS else 4)

_INDEX, _SUM = ir.IntType(64), ir.IntType(32)
_FLOATS, _SUMS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_SUM, LANES)
_FACTORS = ir.VectorType(ir.IntType(16), DEPTH * LANES)
_PRODUCTS = ir.VectorType(_SUM, DEPTH * LANES)


def _vector_at(builder: Any, pointer: Any, kind: Any, number: Any) -> Any:
    return builder.gep(builder.bitcast(pointer, kind.as_pointer()), [number])


def _load(builder: Any, pointer: Any, kind: Any, number: Any) -> Any:
    return builder.load(_vector_at(builder, pointer, kind, number), align=2)


def _in_every_lane(builder: Any, number: Any) -> Any:
    blank = ir.VectorType(number.type, LANES)(ir.Undefined)
    first = builder.insert_element(blank, number, _SUM(0))
    return builder.shuffle_vector(first, first, _SUMS(None))


def _multiply_add(builder: Any, a: Any, b: Any, total: Any) -> Any:
    products = builder.mul(builder.sext(a, _PRODUCTS), builder.sext(b, _PRODUCTS))
    first, *others = (
        builder.shuffle_vector(products, products, _SUMS(list(range(i, DEPTH * LANES, DEPTH))))
        for i in range(DEPTH)
    )
    return builder.add(total, builder.add(first, *others) if others else first)


def _tile(rows: int, columns: int) -> Callable[..., None]:
    """`tile(weights, steps, bias, x, inputs, step, out, stride)` sets `columns` outputs in each of
    `rows` rows, to `bias` + `steps` · `step` · `weights` @ `x`. The rows of `x` touch."""
    vectors = [_INDEX(v) for v in range(columns // LANES)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        weights, steps, bias, x, inputs, step, out, stride = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        x_rows, out_rows = (
            [builder.gep(first, [builder.mul(length, _INDEX(row))]) for row in range(rows)]
            for first, length in ((x, inputs), (out, stride))
        )
        sums = [[cgutils.alloca_once_value(builder, _SUMS(None)) for _ in vectors] for _ in x_rows]
        with cgutils.for_range(builder, builder.udiv(inputs, _INDEX(DEPTH))) as loop:
            at = builder.gep(weights, [builder.mul(loop.index, _INDEX(DEPTH * columns))])
            factors = [_load(builder, at, _FACTORS, v) for v in vectors]
            for x_row, row_sums in zip(x_rows, sums, strict=True):
                taken = _load(builder, x_row, ir.IntType(16 * DEPTH), loop.index)
                numbers = builder.bitcast(_in_every_lane(builder, taken), _FACTORS)
                for factor, total in zip(factors, row_sums, strict=True):
                    builder.store(
                        _multiply_add(builder, numbers, factor, builder.load(total)), total
                    )
        for v, column_sums in zip(vectors, zip(*sums, strict=True), strict=True):
            scale = builder.fmul(_load(builder, steps, _FLOATS, v), _in_every_lane(builder, step))
            offset = _load(builder, bias, _FLOATS, v)
            for out_row, total in zip(out_rows, column_sums, strict=True):
                whole = builder.sitofp(builder.load(total), _FLOATS)
                product = builder.fmul(whole, scale, flags=["contract"])
                result = builder.fadd(product, offset, flags=["contract"])
                builder.store(result, _vector_at(builder, out_row, _FLOATS, v), align=4)

    def tile(_: Any, w: Any, s: Any, b: Any, x: Any, n: Any, step: Any, out: Any, j: Any) -> Any:
        return types.none(w, s, b, x, types.int64, types.float32, out, types.int64), emit

    return extending.intrinsic(tile)


shared_tile = _tile(ROWS, SHARED_COLUMNS)
narrow_tile = _tile(ROWS, LANES)
dense_tile = _tile(1, DENSE_COLUMNS)
