"""Short runs of numbers that compiled code holds in vector registers.

Numba vectorises a loop only over memory, so a sum of many short rows loads and stores its total once for each
row, and checks each time whether they overlap. With these operations the total stays in registers.
They can be called only from compiled code, on C-contiguous float arrays, and they check no bounds.
`at` counts entries from the array's start, and `count` must be a constant.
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
    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        entry = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(entry, lanes.count))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, lanes: Lanes) -> Any:
    start = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), context.get_value_type(lanes).as_pointer())


@_operation
def zeros(typing: Any, array: Any, count: Any) -> Any:
    """Return `count` zeros in the array's precision."""
    lanes = Lanes(array.dtype, count.literal_value)
    return lanes(array, count), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@_operation
def load(typing: Any, array: Any, at: Any, count: Any) -> Any:
    lanes = Lanes(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], lanes), align=1)

    return (lanes(array, types.intp, count), generate) if array.layout == "C" else None


@_operation
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments[0], arguments[1], lanes)
        builder.store(arguments[2], address, align=1)

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.none(array, types.intp, lanes), generate) if fits else None


@_operation
def add_multiple(typing: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """Return total + factor * lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(arguments[0].type, None), arguments[1], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), lanes.count), None)
        product = builder.fmul(
            builder.shuffle_vector(first, first, everywhere), arguments[2], flags=["contract"]
        )
        return builder.fadd(arguments[0], product, flags=["contract"])

    return lanes(lanes, lanes.dtype, lanes), generate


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
