"""The sum of some rows of a table, which is most of a network's work.

As a plain loop it takes five times as long: numba cannot tell that the table and the sum are
different arrays, and so stores the sum after every row. Here it stays in registers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32
"""The table's width is a multiple of this."""


def _type(_: Any, table: Any, rows: Any, total: Any) -> Any:
    """`total[:] = table[rows].sum(axis=0)`, for contiguous arrays of 32-bit floats."""
    if table.layout == rows.layout == total.layout == "C" and table.dtype == types.float32:
        return types.void(table, rows, total), _generate
    return None


def _generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
    table, rows, total = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, values, strict=True)
    )
    width, vector = total.nitems, ir.VectorType(ir.FloatType(), LANES)
    running = cgutils.alloca_once(builder, vector)

    def lanes(array: Any, start: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())

    with cgutils.for_range_slice(builder, width.type(0), width, width.type(LANES)) as (start, _):
        builder.store(vector(None), running)
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(rows.data, [loop.index])), width.type)
            term = builder.load(lanes(table, builder.add(builder.mul(row, width), start)), align=4)
            builder.store(builder.fadd(builder.load(running), term), running)
        builder.store(builder.load(running), lanes(total, start), align=4)


sum_rows: Any = intrinsic(_type)
