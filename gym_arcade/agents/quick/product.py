"""Matrix products for small layers on AVX-512, which torch's and NumPy's BLAS leave unused on AMD's processors."""

from typing import Any

import numpy as np
import torch as th
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from gym_arcade.engine.jit import INTERPRETED, kernel

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument
AVAILABLE = th.backends.cpu.get_cpu_capability() == "AVX512" and not INTERPRETED
ROWS, NARROW, WIDE = 8, 16, 32  # A tile of this many rows, of one vector or two, stays in registers.


@kernel
def product(a: np.ndarray, b: np.ndarray, bias: np.ndarray, out: np.ndarray) -> np.ndarray:
    """`out = a @ b + bias`, in float32. All but `a` are contiguous, and a bias of no length is none."""
    for row in range(0, len(a), ROWS):
        for column in range(0, b.shape[1], WIDE):
            if b.shape[1] - column > NARROW:
                _tile(a, b, bias, out, row, column, WIDE)
            else:
                _tile(a, b, bias, out, row, column, NARROW)
    return out


@intrinsic(prefer_literal=True)
def _tile(typing: Any, a: Any, b: Any, bias: Any, out: Any, row: Any, column: Any, width: Any) -> Any:
    """numba has no vector type, and the loops that it vectorises by itself run at half this speed."""
    if not isinstance(width, types.IntegerLiteral):
        return None  # numba then tries again with the constant
    lanes = width.literal_value

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        a, b, bias, out = (context.make_array(signature.args[i])(context, code, values[i]) for i in range(4))
        (height, depth), row, column = cgutils.unpack_tuple(code, a.shape), values[4], values[5]
        vector, index = ir.VectorType(ir.FloatType(), lanes), row.type
        zeros, alignment = vector(None), ir.IntType(32)(4)

        def spread(value: Any) -> Any:
            first = code.insert_element(ir.VectorType(value.type, lanes)(None), value, index(0))
            return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))

        def at(array: Any, *indices: Any) -> Any:
            shape, strides = (cgutils.unpack_tuple(code, each) for each in (array.shape, array.strides))
            return cgutils.get_item_pointer2(context, code, array.data, shape, strides, "A", indices)

        def masked(verb: str, result: Any, *arguments: Any) -> Any:
            kind = ir.FunctionType(result, [each.type for each in arguments])
            name = f"llvm.masked.{verb}.v{lanes}f32.p0"
            return code.call(cgutils.get_or_insert_function(code.module, kind, name), arguments)

        def place(array: Any, *indices: Any) -> tuple[Any, ...]:
            """The tile's columns in a row of this array, but for those past its end."""
            left = code.sub(cgutils.unpack_tuple(code, array.shape)[-1], column)
            mask = code.icmp_signed("<", ir.VectorType(index, lanes)(list(range(lanes))), spread(left))
            return code.bitcast(at(array, *indices, column), vector.as_pointer()), alignment, mask

        last = code.sub(height, index(1))  # A tile that overhangs repeats this row.
        rows = [code.add(row, index(i)) for i in range(ROWS)]
        rows = [code.select(code.icmp_signed("<", each, last), each, last) for each in rows]
        sums = [cgutils.alloca_once_value(code, masked("load", vector, *place(bias), zeros)) for _ in rows]
        with cgutils.for_range(code, depth) as loop:
            factors = masked("load", vector, *place(b, loop.index), zeros)
            for each, total in zip(rows, sums, strict=True):
                term = code.fmul(spread(code.load(at(a, each, loop.index))), factors, flags=["contract"])
                code.store(code.fadd(code.load(total), term, flags=["contract"]), total)
        for each, total in zip(rows, sums, strict=True):
            masked("store", ir.VoidType(), code.load(total), *place(out, each))

    return types.void(a, b, bias, out, types.intp, types.intp, width), generate
