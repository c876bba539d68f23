"""Many data rows' states through one small matrix, and the derivative by that matrix.

All is real: a complex matrix acts as one of twice the size. Every length is a multiple of 8.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from qbench.circuit import Array
from qbench_plugins.backends.statevector.kernels import driver
from qbench_plugins.backends.statevector.kernels.addresses import address_of, floats_at
from qbench_plugins.backends.statevector.kernels.arithmetic import Complex
from qbench_plugins.backends.statevector.kernels.driver import CODE, GIVEN_MATRIX, GIVEN_VECTOR, MATRIX, OPTIONS, VECTOR
from qbench_plugins.backends.statevector.kernels.tracing import AVX512, LANES, Pointer, Value, Variable, steps

CHUNK = 32  # rows at a time, so that they stay in the first cache
_HEIGHT = 4 if AVX512 else 2  # rows of a tile whose sums fit the registers


@intrinsic
def _multiply(typing: Any, c: Any, a: Any, b: Any, shape: Any, strides: Any, add: Any) -> Any:
    """C = A B, or C += A B, at these addresses. `shape` is (rows, inner, columns); `strides` are A's.

    BLAS takes twice as long on matrices this small, and its sums may depend on the number of threads.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> Any:
        c, a, b, shape, strides, add = (Value(builder, argument) for argument in arguments)
        rows, inner, columns = (shape.emit("extract_value", k) for k in range(3))
        down, across = (strides.emit("extract_value", k) for k in range(2))

        def tiles(height: int, width: int) -> None:
            for row in steps(rows, height):
                for column in steps(columns, width):
                    cells = list(product(range(height), range(0, width, LANES)))
                    places = [Pointer(c) + ((row + k) * columns + column + lane) for k, lane in cells]
                    totals = [Variable(add.select(place[0], 0.0)) for place in places]
                    for index in steps(inner):
                        for (k, lane), total in zip(cells, totals, strict=True):
                            left = Pointer(a).load((row + k) * down + index * across).splat()
                            total.value += left * Pointer(b)[index * columns + column + lane]
                    for place, total in zip(places, totals, strict=True):
                        place[0] = total.value

        # Squarer tiles load less for each multiply-add.
        with builder.if_else((columns & LANES).compare("==", 0).ir) as (even, odd):
            with even:
                tiles(_HEIGHT, 2 * LANES)
            with odd:
                tiles(2 * _HEIGHT, LANES)
        return context.get_dummy_value()

    word = types.int64
    return types.none(word, word, word, types.UniTuple(word, 3), types.UniTuple(word, 2), types.boolean), generate


@intrinsic
def _square(typing: Any, chances: Any, states: Any, count: Any) -> Any:
    """The squared sizes of so many amplitudes."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> Any:
        chances, states, count = (Value(builder, argument) for argument in arguments)
        for first in steps(count, LANES):
            amplitudes = Complex.load(Pointer(states) + 2 * first)
            Pointer(chances)[first] = amplitudes.dot(amplitudes)
        return context.get_dummy_value()

    return types.none(*[types.int64] * 3), generate


@intrinsic
def _scale(typing: Any, target: Any, states: Any, factors: Any, count: Any) -> Any:
    """So many amplitudes, each times its real factor."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> Any:
        target, states, factors, count = (Value(builder, argument) for argument in arguments)
        for first in steps(count, LANES):
            Complex.load(Pointer(states) + 2 * first).scaled(Pointer(factors)[first]).store(Pointer(target) + 2 * first)
        return context.get_dummy_value()

    return types.none(*[types.int64] * 4), generate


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
    """Run the routine that stores `matrix`; then states = starts matrix, and out = |states|^2 costs."""
    driver.run_forward(code, work, theta, 1)
    (inner, size), (amplitudes, padded), count = matrix.shape, costs.shape, out.shape[1]
    squares = address_of(spare)
    values = squares + 8 * CHUNK * size
    for first in range(0, len(starts), CHUNK):
        rows, state = min(CHUNK, len(starts) - first), address_of(states) + 8 * first * size
        start = address_of(starts) + 8 * first * inner
        _multiply(state, start, address_of(matrix), (rows, inner, size), (inner, np.int64(1)), False)
        _square(squares, state, rows * amplitudes)
        _multiply(values, squares, address_of(costs), (rows, amplitudes, padded), (amplitudes, np.int64(1)), False)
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
    (inner, size), (count, amplitudes), weighted = bra.shape, costs.shape, address_of(spare)
    factors = weighted + 8 * CHUNK * size
    for first in range(0, len(starts), CHUNK):
        rows, state = min(CHUNK, len(starts) - first), address_of(states) + 8 * first * size
        start, weight = address_of(starts) + 8 * first * inner, address_of(weights) + 8 * first * count
        _multiply(factors, weight, address_of(costs), (rows, count, amplitudes), (count, np.int64(1)), False)
        _scale(weighted, state, factors, rows * amplitudes)
        _multiply(address_of(bra), start, weighted, (inner, rows, size), (np.int64(1), inner), first > 0)
    return driver.run_backward(code, work, parameters, 1)
