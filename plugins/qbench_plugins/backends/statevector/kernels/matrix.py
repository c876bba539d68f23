"""Many data rows' states through one small matrix, and the derivative by that matrix.

All is real: a complex matrix acts as one of twice the size. Every length is a multiple of 8.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from qbench.circuit import Array
from qbench_plugins.backends.statevector.kernels import driver
from qbench_plugins.backends.statevector.kernels.addresses import address_of, floats_at
from qbench_plugins.backends.statevector.kernels.driver import CODE, GIVEN_MATRIX, GIVEN_VECTOR, MATRIX, OPTIONS, VECTOR
from qbench_plugins.backends.statevector.kernels.tracing import LANES, Pointer, Value, Variable, steps

CHUNK = 32  # rows at a time, so that they stay in the first cache


@intrinsic
def _multiply(typing: Any, c: Any, a: Any, b: Any, shape: Any, strides: Any, add: Any) -> Any:
    """C = A B, or C += A B, at these addresses. `shape` is (rows, inner, columns); `strides` are A's.

    BLAS takes twice as long on matrices this small, and its sums may depend on the number of threads.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> Any:
        c, a, b, shape, strides, add = (Value(builder, argument) for argument in arguments)
        rows, inner, columns = (shape.emit("extract_value", k) for k in range(3))
        down, across = (strides.emit("extract_value", k) for k in range(2))
        for row in steps(rows, LANES):
            for column in steps(columns, LANES):
                places = [Pointer(c) + ((row + k) * columns + column) for k in range(LANES)]
                totals = [Variable(add.select(place[0], 0.0)) for place in places]
                for index in steps(inner):
                    right = Pointer(b)[index * columns + column]
                    for k, total in enumerate(totals):
                        total.value += Pointer(a).load((row + k) * down + index * across).splat() * right
                for place, total in zip(places, totals, strict=True):
                    place[0] = total.value
        return context.get_dummy_value()

    word = types.int64
    return types.none(word, word, word, types.UniTuple(word, 3), types.UniTuple(word, 2), types.boolean), generate


@njit((CODE, VECTOR, GIVEN_VECTOR, MATRIX, MATRIX, MATRIX, MATRIX, MATRIX, MATRIX), **OPTIONS)
def expectations(
    code: Array,
    work: Array,
    theta: Array,
    matrix: Array,
    starts: Array,
    costs: Array,
    states: Array,
    spare: Array,
    out: Array,
) -> None:
    """Run the routine that stores `matrix`; then states = starts matrix, and out = states^2 costs."""
    driver.run_forward(code, work, theta, 1)
    (inner, size), padded, count = matrix.shape, costs.shape[1], out.shape[1]
    squares = address_of(spare)
    values = squares + 8 * CHUNK * size
    for first in range(0, len(starts), CHUNK):
        rows, state = min(CHUNK, len(starts) - first), address_of(states) + 8 * first * size
        start = address_of(starts) + 8 * first * inner
        _multiply(state, start, address_of(matrix), (rows, inner, size), (inner, np.int64(1)), False)
        for k in range(rows * size):
            floats_at(squares)[k] = floats_at(state)[k] * floats_at(state)[k]
        _multiply(values, squares, address_of(costs), (rows, size, padded), (size, np.int64(1)), False)
        for row in range(min(rows, len(out) - first)):
            for k in range(count):
                floats_at(address_of(out))[(first + row) * count + k] = floats_at(values)[row * padded + k]


@njit((CODE, VECTOR, types.int64, MATRIX, MATRIX, MATRIX, MATRIX, MATRIX, GIVEN_MATRIX), **OPTIONS)
def gradient(
    code: Array,
    work: Array,
    parameters: int,
    bra: Array,
    starts: Array,
    costs: Array,
    states: Array,
    spare: Array,
    weights: Array,
) -> Array:
    """bra = starts^T (states x weights costs), which the adjoint routine then loads. Pad `weights` with zeros."""
    (inner, size), count, weighted = bra.shape, len(costs), address_of(spare)
    for first in range(0, len(starts), CHUNK):
        rows, state = min(CHUNK, len(starts) - first), address_of(states) + 8 * first * size
        start, weight = address_of(starts) + 8 * first * inner, address_of(weights) + 8 * first * count
        _multiply(weighted, weight, address_of(costs), (rows, count, size), (count, np.int64(1)), False)
        for k in range(rows * size):
            floats_at(weighted)[k] *= floats_at(state)[k]
        _multiply(address_of(bra), start, weighted, (inner, rows, size), (np.int64(1), inner), first > 0)
    return driver.run_backward(code, work, parameters, 1)
