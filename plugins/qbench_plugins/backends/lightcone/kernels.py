"""The closed form's loops, with their derivatives.

Qubit k starts with <Z> = m and <X + iY> = c, and is measured along an axis with height n and X + iY part u. Let
w = conj(u) c. A ZZ rotation by t between i and k multiplies X + iY on i by exp(i t Z_k), whose mean is
f(t) = cos t + i m_k sin t. With g_j = m_j cos t_ij + i sin t_ij, and products over the other qubits k,

    <Z_i Z_j> = n_i n_j m_i m_j + Re [ n_j w_i g_j prod f(t_ik) + n_i w_j g_i prod f(t_jk)
                                       + w_i w_j prod f(t_ik + t_jk) / 2 + w_i conj(w_j) prod f(t_ik - t_jk) / 2 ].
"""

import math
from typing import Any

import numpy as np
from numba import njit, types

from qbench.circuit import Array, Indices

_OPTIONS: dict[str, Any] = {"cache": True, "fastmath": {"contract"}, "error_model": "numpy"}
_LIST, _VECTORS, _PAIRS = types.float64[::1], types.float64[:, ::1], types.int64[:, ::1]


@njit(inline="always")
def _rotate(vectors: Array, row: int, axis: int, angle: float) -> None:
    a, b, cos, sin = (axis + 1) % 3, (axis + 2) % 3, math.cos(angle), math.sin(angle)
    x, y = vectors[row, a], vectors[row, b]
    vectors[row, a], vectors[row, b] = cos * x - sin * y, sin * x + cos * y


@njit((types.int64, _PAIRS, _LIST), **_OPTIONS)
def turn(count: int, turns: Indices, angles: Array) -> Array:
    """Vectors that start along Z, after `turns` of (vector, axis)."""
    vectors = np.zeros((count, 3))
    for row in range(count):
        vectors[row, 2] = 1.0
    for k in range(len(turns)):
        _rotate(vectors, turns[k, 0], turns[k, 1], angles[k])
    return vectors


@njit((_VECTORS, _VECTORS, _PAIRS, _LIST), **_OPTIONS)
def turn_back(vectors: Array, slopes: Array, turns: Indices, angles: Array) -> Array:
    """From slopes in the turned vectors to slopes in the angles. Both arrays are overwritten."""
    result = np.zeros(len(turns))
    for k in range(len(turns) - 1, -1, -1):
        row, axis = turns[k, 0], turns[k, 1]
        a, b = (axis + 1) % 3, (axis + 2) % 3
        result[k] = slopes[row, b] * vectors[row, a] - slopes[row, a] * vectors[row, b]
        _rotate(vectors, row, axis, -angles[k])
        _rotate(slopes, row, axis, -angles[k])
    return result


@njit(inline="always")
def _gather(i: int, j: int, first: Indices, links: Indices, pair_with: Indices, none: int, around: Indices) -> int:
    """List in `around` each other neighbour of i or j, with its pairs to both; after them, the pair of i and j."""
    count, between = 0, none
    for link in range(first[i], first[i + 1]):
        pair_with[links[link, 0]] = links[link, 1]
    for link in range(first[j], first[j + 1]):
        k = links[link, 0]
        if k != i:
            around[count, 0], around[count, 1], around[count, 2] = k, pair_with[k], links[link, 1]
            pair_with[k] = none
            count += 1
    for link in range(first[i], first[i + 1]):
        k = links[link, 0]
        if k == j:
            between = links[link, 1]
        elif pair_with[k] != none:
            around[count, 0], around[count, 1], around[count, 2] = k, links[link, 1], none
            count += 1
        pair_with[k] = none
    around[count, 1] = between
    return count


@njit(inline="always")
def _factor(phase: complex, m: float) -> complex:
    return complex(phase.real, m * phase.imag)


@njit(inline="always")
def _factor_slopes(phase: complex, m: float, rest: complex) -> tuple[float, float]:
    """Of Re(rest f), in f's angle and in m."""
    return -phase.imag * rest.real - m * phase.real * rest.imag, -phase.imag * rest.imag


@njit(inline="always")
def _flat(vectors: Array, row: int) -> complex:
    return complex(vectors[row, 0], vectors[row, 1])


@njit(inline="always")
def _add_flat_slopes(vectors: Array, slopes: Array, start: int, axis: int, in_w: complex) -> None:
    """Of Re(in_w w), in c and in u."""
    in_c, in_u = in_w * _flat(vectors, axis).conjugate(), in_w * _flat(vectors, start)
    slopes[start, 0] += in_c.real
    slopes[start, 1] -= in_c.imag
    slopes[axis, 0] += in_u.real
    slopes[axis, 1] += in_u.imag


@njit((_VECTORS, types.complex128[::1], types.int64[::1], _PAIRS, _PAIRS, _LIST), **_OPTIONS)
def correlate(
    vectors: Array, phases: Array, first: Indices, links: Indices, terms: Indices, weights: Array
) -> tuple[Array, Array, Array]:
    """Each term's value; and, unless `weights` is empty, their weighted sum's slopes in the vectors and the couplings.

    `vectors` has the starts, then the axes. `phases` has exp(i t) of each pair, and last a 1 for no pair. Qubit i's
    `links` of (neighbour, pair) begin at `first[i]`.
    """
    size, none = len(first) - 1, len(phases) - 1
    values, slopes, pair_slopes = np.zeros(len(terms)), np.zeros((2 * size, 3)), np.zeros(len(phases))
    pair_with, around = np.full(size, none), np.zeros((size, 3), np.int64)
    partial = np.zeros((size, 4), np.complex128)  # the products so far: a factor may be 0, so none is divided out
    for term in range(len(terms)):
        i, j = terms[term, 0], terms[term, 1]
        count = _gather(i, j, first, links, pair_with, none, around)
        p_i = p_j = p_sum = p_difference = 1.0 + 0.0j
        for t in range(count):
            m, a, b = vectors[around[t, 0], 2], phases[around[t, 1]], phases[around[t, 2]]
            partial[t, 0], partial[t, 1], partial[t, 2], partial[t, 3] = p_i, p_j, p_sum, p_difference
            p_i, p_j = p_i * _factor(a, m), p_j * _factor(b, m)
            p_sum, p_difference = p_sum * _factor(a * b, m), p_difference * _factor(a * b.conjugate(), m)

        pair = around[count, 1]
        cos, sin = phases[pair].real, phases[pair].imag
        m_i, m_j, n_i, n_j = vectors[i, 2], vectors[j, 2], vectors[size + i, 2], vectors[size + j, 2]
        w_i = _flat(vectors, size + i).conjugate() * _flat(vectors, i)
        w_j = _flat(vectors, size + j).conjugate() * _flat(vectors, j)
        g_i, g_j = complex(m_i * cos, sin), complex(m_j * cos, sin)
        both = 0.5 * (w_j * p_sum + w_j.conjugate() * p_difference)
        only_i, only_j = (w_i * g_j * p_i).real, (w_j * g_i * p_j).real
        values[term] = n_i * n_j * m_i * m_j + n_j * only_i + n_i * only_j + (w_i * both).real
        if not len(weights):
            continue

        weight = weights[term]
        in_g_i, in_g_j = weight * n_i * w_j * p_j, weight * n_j * w_i * p_i
        slopes[i, 2] += weight * n_i * n_j * m_j + cos * in_g_i.real
        slopes[j, 2] += weight * n_i * n_j * m_i + cos * in_g_j.real
        slopes[size + i, 2] += weight * (n_j * m_i * m_j + only_j)
        slopes[size + j, 2] += weight * (n_i * m_i * m_j + only_i)
        pair_slopes[pair] += (in_g_i * complex(-m_i * sin, cos) + in_g_j * complex(-m_j * sin, cos)).real
        both_in_w_j = 0.5 * (w_i * p_sum + (w_i * p_difference).conjugate())
        _add_flat_slopes(vectors, slopes, i, size + i, weight * (n_j * g_j * p_i + both))
        _add_flat_slopes(vectors, slopes, j, size + j, weight * (n_i * g_i * p_j + both_in_w_j))

        # From here on, each product holds what stands after factor t.
        p_i, p_j = weight * n_j * w_i * g_j, weight * n_i * w_j * g_i
        p_sum, p_difference = 0.5 * weight * w_i * w_j, 0.5 * weight * w_i * w_j.conjugate()
        for t in range(count - 1, -1, -1):
            m, a, b = vectors[around[t, 0], 2], phases[around[t, 1]], phases[around[t, 2]]
            added, taken = a * b, a * b.conjugate()
            in_i, m_by_i = _factor_slopes(a, m, partial[t, 0] * p_i)
            in_j, m_by_j = _factor_slopes(b, m, partial[t, 1] * p_j)
            in_sum, m_by_sum = _factor_slopes(added, m, partial[t, 2] * p_sum)
            in_difference, m_by_difference = _factor_slopes(taken, m, partial[t, 3] * p_difference)
            slopes[around[t, 0], 2] += m_by_i + m_by_j + m_by_sum + m_by_difference
            pair_slopes[around[t, 1]] += in_i + in_sum + in_difference
            pair_slopes[around[t, 2]] += in_j + in_sum - in_difference
            p_i, p_j = p_i * _factor(a, m), p_j * _factor(b, m)
            p_sum, p_difference = p_sum * _factor(added, m), p_difference * _factor(taken, m)
    return values, slopes, pair_slopes
