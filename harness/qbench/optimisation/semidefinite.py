"""Goemans and Williamson's relaxation of a quadratic cost, solved by Burer and Monteiro's low-rank factorisation."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import eigsh

from qbench.circuit import Array, Bits
from qbench.errors import Unsupported
from qbench.hashing import stream
from qbench.optimisation.task import CostTask

_MAX_RANK = 32
_MAX_STEPS = 1000
_DENSE_EIGENVALUES = 1500


@dataclass(frozen=True, eq=False)
class Relaxation:
    """A unit vector for each spin, minimising the sum of J_ij v_i . v_j."""

    task: CostTask
    vectors: Array
    """Shape (n, rank)."""
    pole: Array | None
    """With fields, the direction that stands for bit 0. Without, a string and its complement are equally good."""
    couplings: Any
    """Sparse and symmetric, with the pole last: H is s' C s."""

    def round(self, count: int, rng: np.random.Generator) -> Bits:
        """Strings from `count` random hyperplanes, of shape (count, n)."""
        normals = rng.standard_normal((count, self.vectors.shape[1]))
        if self.pole is not None:
            normals *= np.where(normals @ self.pole < 0, -1, 1)[:, None]
        parts = np.array_split(normals, 1 + count * len(self.vectors) // 2**22)
        return np.concatenate([part @ self.vectors.T < 0 for part in parts]).astype(np.uint8)

    @cached_property
    def bound(self) -> float:
        """No string's objective is better. It comes from the dual, so it holds even if the descent stopped early."""
        vectors = self.vectors if self.pole is None else np.vstack([self.vectors, self.pole])
        multipliers = np.einsum("ir,ir->i", self.couplings @ vectors, vectors)
        energy = multipliers.sum() + len(vectors) * _lowest_eigenvalue(self.couplings - sparse.diags_array(multipliers))
        task = self.task
        penalties = 0.0 if task.violation is None else task.violation.constant * task.penalty
        return float(task.objective.constant + task.sign * (energy + penalties))


def relax(task: CostTask) -> Relaxation:
    """Relax the task's Hamiltonian, penalties included. The same task always gives the same vectors."""
    if task.hamiltonian.degree > 2:
        raise Unsupported(f"the semidefinite relaxation needs a quadratic cost, not order {task.hamiltonian.degree}")
    (pairs, strengths), (singles, fields) = task.hamiltonian.order(2), task.hamiltonian.order(1)
    size = task.size + bool(len(fields))
    pairs = np.vstack([pairs, np.column_stack([singles, np.full(len(singles), task.size)])])
    upper = sparse.csr_array((np.concatenate([strengths, fields]) / 2, tuple(pairs.T)), (size, size))
    vectors = _descend(couplings := upper + upper.T)
    return Relaxation(task, vectors[: task.size], vectors[-1] if len(fields) else None, couplings)


def _descend(couplings: Any) -> Array:
    size = couplings.shape[0]
    # Above rank sqrt(2n) a local minimum is almost always the global one; large graphs need far less.
    rank = min(_MAX_RANK, math.isqrt(2 * size) + 2)
    start = stream("relaxation").standard_normal((size, rank))
    if couplings.nnz:
        scaled = couplings / abs(couplings).max()
        scaled = scaled.toarray() if scaled.nnz > size**2 / 4 else scaled

        def value_and_gradient(flat: Array) -> tuple[float, Array]:
            lengths = np.linalg.norm(flat.reshape(size, rank), axis=1, keepdims=True)
            unit = flat.reshape(size, rank) / lengths
            pull = scaled @ unit
            along = np.einsum("ir,ir->i", pull, unit)[:, None]
            return along.sum(), (2 * (pull - along * unit) / lengths).ravel()

        options = {"maxiter": _MAX_STEPS, "maxcor": 5, "ftol": 1e-9, "gtol": 1e-8}
        start = optimize.minimize(value_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    vectors = start.reshape(size, rank)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _lowest_eigenvalue(matrix: Any) -> float:
    if matrix.shape[0] <= _DENSE_EIGENVALUES:
        return float(linalg.eigvalsh(matrix.toarray(), subset_by_index=(0, 0))[0])
    # Lanczos cannot reach a relative tolerance near 0, so shift the spectrum away; then allow for that tolerance.
    shift, tolerance = float(abs(matrix).sum(axis=1).max()), 1e-5
    if not shift:
        return 0.0
    start = stream("eigenvalue").standard_normal(matrix.shape[0])
    shifted = shift * sparse.eye_array(matrix.shape[0]) - matrix
    top = eigsh(shifted, 1, which="LA", v0=start, tol=tolerance, return_eigenvectors=False)[0]
    return float(shift - top * (1 + tolerance))
