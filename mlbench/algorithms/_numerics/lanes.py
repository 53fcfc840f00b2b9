"""Arithmetic on several numbers at once, for compiled loops.

A processor's vector register holds several numbers side by side, and one instruction adds or multiplies them
all. Each place in it is a *lane*. A `Lanes` value is a fixed count of numbers that stay in such registers.

For example, one row of the product of a sparse X and a dense B with 8 columns is a weighted sum of B's rows:

    total = lanes.zeros(B, 8)                                # 8 lanes, one for each column
    for at in range(X.indptr[i], X.indptr[i + 1]):
        row_of_B = lanes.load(B, X.indices[at] * 8, 8)
        total = lanes.add_multiple(total, X.data[at], row_of_B)
    lanes.store(out, i * 8, total)

Written as `out[i] += X.data[at] * B[X.indices[at]]`, numba would read and write `out[i]` for every entry,
because it cannot know that `out` and B do not overlap. Here the total goes to memory once.

These operations can be called only from compiled code, on C-contiguous float arrays, and check no bounds.
`at` counts entries from the array's start, as in `array.ravel()[at]`, and `count` must be a constant.

Each is a numba *intrinsic*: it is called while compiling, with the types of its arguments in place of their
values. It returns its signature, and a function `generate` that writes the LLVM instructions.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike

from mlbench.arrays import Array

_CACHE_LINE = 64
_operation: Any = intrinsic(prefer_literal=True)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Like `np.zeros`, but starting on a cache line: a load that straddles two lines costs double."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(n_bytes + _CACHE_LINE, dtype=np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE
    return buffer[start : start + n_bytes].view(dtype).reshape(shape)


class Lanes(types.Type):
    """numba's name for `count` numbers of one precision."""

    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """Tells numba to hold them as an LLVM vector."""

    def __init__(self, manager: Any, lanes: Lanes) -> None:
        entry = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(entry, lanes.count))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, lanes: Lanes) -> Any:
    """A pointer to the array's entry `at`, through which all the lanes are read or written."""
    start = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), context.get_value_type(lanes).as_pointer())


def _positions(count: int) -> Any:
    return ir.VectorType(ir.IntType(32), count)


def _in_every_lane(builder: Any, number: Any, kind: Any) -> Any:
    in_first = builder.insert_element(ir.Constant(kind, None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(in_first, in_first, ir.Constant(_positions(kind.count), None))


def _add_product(builder: Any, totals: Any, factors: Any, values: Any) -> Any:
    # "contract" lets the processor multiply and add in one instruction.
    return builder.fadd(totals, builder.fmul(factors, values, flags=["contract"]), flags=["contract"])


@_operation
def zeros(typing: Any, array: Any, count: Any) -> Any:
    """Return `count` zeros in the array's precision."""
    lanes = Lanes(array.dtype, count.literal_value)
    return lanes(array, count), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@_operation
def load(typing: Any, array: Any, at: Any, count: Any) -> Any:
    """Return the `count` entries from `at` on."""
    lanes = Lanes(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], lanes), align=1)

    return (lanes(array, types.intp, count), generate) if array.layout == "C" else None


@_operation
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write the lanes over the entries from `at` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments[0], arguments[1], lanes)
        builder.store(arguments[2], address, align=1)

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.none(array, types.intp, lanes), generate) if fits else None


@_operation
def add_multiple(typing: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """Return total + factor * lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, number, values = arguments
        return _add_product(builder, totals, _in_every_lane(builder, number, values.type), values)

    return lanes(lanes, lanes.dtype, lanes), generate


@_operation
def add_product(typing: Any, total: Any, factors: Any, lanes: Any) -> Any:
    """Return total + factors * lanes, lane by lane."""
    return lanes(lanes, lanes, lanes), lambda _, builder, __, arguments: _add_product(builder, *arguments)


@_operation
def clip(typing: Any, lanes: Any, least: Any, most: Any) -> Any:
    """Like `np.clip`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = arguments[0]
        for bound, within in zip(arguments[1:], "><", strict=True):
            bounds = _in_every_lane(builder, bound, values.type)
            values = builder.select(builder.fcmp_ordered(within, values, bounds), values, bounds)
        return values

    return lanes(lanes, lanes.dtype, lanes.dtype), generate


@_operation
def total(typing: Any, lanes: Any) -> Any:
    """Return the sum of the lanes, whose count is a power of 2."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, half = arguments[0], lanes.count // 2
        while half:
            order = ir.Constant(_positions(lanes.count), [lane ^ half for lane in range(lanes.count)])
            values, half = builder.fadd(values, builder.shuffle_vector(values, values, order)), half // 2
        return builder.extract_element(values, ir.IntType(32)(0))

    return lanes.dtype(lanes), generate


@_operation
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to bring the cache line of this entry into the second-level cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        integer = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, integer, integer, integer])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, integer(0), integer(2), integer(1)])  # for reading, level 2, data

    return types.none(array, types.intp), generate
