"""One tile of a product of 16-bit matrices, with its sums kept in vector registers.

Numba's own loops would not keep them there. LLVM maps a vector of `LANES` numbers onto whatever
vectors the machine has. Nothing here checks bounds.
"""

import itertools
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

_TARGET = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

LANES = 16
# Of a tile, whose sums then fill the registers. What is left over gets smaller tiles.
ROWS, WIDTH = (10, 2 * LANES) if "+avx512f" in _TARGET else (5, LANES)
# Inputs that a lane takes at once. x86 multiplies and adds a pair in the time of one float.
DEPTH = 2 if platform.machine().lower() in ("x86_64", "amd64") else 1
LARGEST = 32767

_INDEX, _SUM, _SHORT = ir.IntType(64), ir.IntType(32), ir.IntType(16)
_FLOATS, _SUMS, _SHORTS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), _SUM, _SHORT))
_FACTORS, _PRODUCTS = (ir.VectorType(kind, DEPTH * LANES) for kind in (_SHORT, _SUM))


class _Matrix:
    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        assert kind.layout == "C", "strides are not followed"
        self._builder, array = builder, context.make_array(kind)(context, builder, value)
        self._data, self.columns = array.data, builder.extract_value(array.shape, 1)

    def at(self, row: Any, column: Any, kind: Any) -> Any:
        """A pointer to a `kind` that starts there."""
        index = self._builder.add(self._builder.mul(row, self.columns), column)
        return self._builder.bitcast(self._builder.gep(self._data, [index]), kind.as_pointer())

    def load(self, row: Any, column: Any, kind: Any) -> Any:
        return self._builder.load(self.at(row, column, kind), align=2)


def _multiply_add(builder: Any, numbers: Any, factors: Any, total: Any) -> Any:
    """`numbers` holds `DEPTH` inputs, and `factors` their weights for each lane."""
    blank = ir.VectorType(numbers.type, LANES)(ir.Undefined)
    first = builder.insert_element(blank, numbers, _SUM(0))
    repeated = builder.bitcast(builder.shuffle_vector(first, first, _SUMS(None)), _FACTORS)
    products = builder.mul(builder.sext(repeated, _PRODUCTS), builder.sext(factors, _PRODUCTS))
    first, *others = (
        builder.shuffle_vector(products, products, _SUMS(list(range(i, DEPTH * LANES, DEPTH))))
        for i in range(DEPTH)
    )
    return builder.add(total, builder.add(first, *others) if others else first)


def _sums(builder: Any, weights: _Matrix, inputs: list[_Matrix], places: list[Any]) -> Any:
    """Of `LANES` outputs at each row and column. LLVM merges the loads that places share."""
    sums, done = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in places], _INDEX(0)
    for x in inputs:
        with cgutils.for_range_slice(builder, _INDEX(0), x.columns, _INDEX(DEPTH)) as (i, _):
            first = builder.mul(builder.add(done, i), _INDEX(LANES))
            for (row, column), total in zip(places, sums, strict=True):
                factors = weights.load(builder.udiv(column, _INDEX(LANES)), first, _FACTORS)
                numbers = x.load(row, i, ir.IntType(16 * DEPTH))
                builder.store(_multiply_add(builder, numbers, factors, builder.load(total)), total)
        done = builder.add(done, x.columns)
    return [builder.sitofp(builder.load(total), _FLOATS) for total in sums]


def _fixed_point(builder: Any, values: Any, least: Any, plus: Any) -> Any:
    def limited(values: Any, comparison: str, limit: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, values, limit), values, limit)

    values = limited(values, ">", least)
    if plus:
        values = builder.fadd(values, builder.sitofp(plus, _FLOATS))
    # Beside so large a number, a float's last bit is worth 1.
    rounded = builder.fadd(limited(values, "<", _FLOATS(LARGEST)), _FLOATS(3 << 22))
    return builder.trunc(builder.bitcast(rounded, _SUMS), _SHORTS)


def _tile(height: int, width: int) -> Callable[..., None]:
    """`tile(weights, terms, inputs, plus, out, row, column)` sets `width` outputs in `height` rows.

    `inputs` are matrices, taken side by side. `weights` has a row for each `LANES` outputs. The
    rows of `terms` are each output's scale, bias and least value. Where `out` holds 16-bit numbers
    and not floats, they are raised to that least. `plus` is like `out`, and is added unless None.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def matrix(kind: Any, value: Any) -> Any:
            return _Matrix(context, builder, kind, value) if isinstance(kind, types.Array) else None

        _, _, input_kinds, _, out_kind, _, _ = signature.args
        _, _, parts, _, _, first_row, first_column = values
        weights, terms, _, plus, out, _, _ = map(matrix, signature.args, values)
        inputs = list(map(matrix, input_kinds, cgutils.unpack_tuple(builder, parts)))
        rows = [builder.add(first_row, _INDEX(row)) for row in range(height)]
        columns = [builder.add(first_column, _INDEX(at)) for at in range(0, width, LANES)]
        places = list(itertools.product(rows, columns))
        terms_of = {c: [terms.load(_INDEX(row), c, _FLOATS) for row in range(3)] for c in columns}
        for (row, column), total in zip(
            places, _sums(builder, weights, inputs, places), strict=True
        ):
            scale, bias, least = terms_of[column]
            product = builder.fmul(total, scale, flags=["contract"])
            result = builder.fadd(product, bias, flags=["contract"])
            if out_kind.dtype == types.int16:
                added = plus and plus.load(row, column, _SHORTS)
                result = _fixed_point(builder, result, least, added)
            elif plus:
                result = builder.fadd(result, plus.load(row, column, _FLOATS))
            builder.store(result, out.at(row, column, result.type), align=2)

    def tile(_: Any, w: Any, terms: Any, x: Any, plus: Any, out: Any, row: Any, column: Any) -> Any:
        return types.none(w, terms, x, plus, out, types.int64, types.int64), emit

    return extending.intrinsic(tile)


tile, narrow_tile = _tile(ROWS, WIDTH), _tile(ROWS, LANES)
row_tile, narrow_row_tile = _tile(1, WIDTH), _tile(1, LANES)
