"""Constraints on strings of bits, and the properties of polynomials that solvers reason with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from qbench.circuit import Array, Bits, Polynomial
from qbench.hashing import digest


@dataclass(frozen=True, eq=False)
class LinearConstraints:
    """lower <= matrix @ bits <= upper, in whole numbers, so that no rounding decides feasibility."""

    matrix: Any
    """A SciPy CSR array with a column for each variable."""
    lower: Array
    upper: Array
    slack: int = 0
    """How many of the last variables serve only the penalty. A string is feasible whatever they hold."""

    @property
    def digest(self) -> str:
        indices = (part.astype(np.int64) for part in (self.matrix.indptr, self.matrix.indices))
        return digest(*indices, self.matrix.data, self.lower, self.upper)

    def hold(self, bits: Bits) -> Array:
        """Whether each string meets them all; `bits` has shape (..., size)."""
        strings = bits.reshape(-1, bits.shape[-1])
        parts = np.array_split(strings, min(max(1, len(strings)), 1 + len(strings) * len(self.lower) // 2**20))
        sums = ((self.matrix @ part.T).T for part in parts)
        held = [((self.lower <= total) & (total <= self.upper)).all(axis=1) for total in sums]
        return np.concatenate(held).reshape(bits.shape[:-1])


def weight_violation(size: int, weight: int) -> Polynomial:
    """(number of ones - weight)^2."""
    excess, pairs = size / 2 - weight, np.column_stack(np.triu_indices(size, 1))
    groups = [(np.arange(size)[:, None], np.full(size, -excess)), (pairs, np.full(len(pairs), 0.5))]
    return Polynomial.from_spin_arrays(size, groups, excess**2 + size / 4)


def in_bits(polynomial: Polynomial) -> Polynomial:
    """The same function with its `orders` as products of 0/1 variables, not of Z. Only its fields may be used."""
    groups = []
    for order, (indices, coefficients) in polynomial.orders.items():
        for count in range(order + 1):  # Z = 1 - 2 x
            share = coefficients * (-2) ** count
            groups += [(indices[:, list(kept)], share) for kept in combinations(range(order), count)]
    return Polynomial.from_spin_arrays(polynomial.size, groups, polynomial.constant)


def by_variable(polynomial: Polynomial, measure: Callable[[Array], Array]) -> Array:
    """For each variable, the sum of `measure(coefficient)` over the terms that it is in."""
    sums = np.zeros(polynomial.size)
    for order, (indices, coefficients) in polynomial.orders.items():
        sums += np.bincount(indices.ravel(), np.repeat(measure(coefficients), order), polynomial.size)
    return sums


def only_grows(polynomial: Polynomial) -> bool:
    """Whether its terms show that setting a bit never lowers it."""
    return polynomial.degree <= 8 and bool((in_bits(polynomial).coefficients >= 0).all())
