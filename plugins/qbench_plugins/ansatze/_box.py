"""The box relaxation of a quadratic cost: every bit may take any value from 0 to 1."""

import numpy as np
from scipy import optimize, sparse

from qbench.circuit import Array, Polynomial

# No tolerance on the value: beside a large penalty, real progress looks like none.
_DESCENT = {"maxiter": 1000, "maxcor": 5, "ftol": 0.0, "gtol": 1e-9}
_DENSE_BELOW = 100


def box_minima(cost: Polynomial, count: int, rng: np.random.Generator) -> Array:
    """Local minima from `count` random points, of shape (count, size).

    The relaxed cost is linear in each variable, so it is not convex and its minima lie at corners. Without fields the
    centre is a stationary point, which is why no descent starts there.
    """
    (pairs, strengths), (singles, values) = cost.order(2), cost.order(1)
    upper = sparse.csr_array((strengths, tuple(pairs.T)), (cost.size, cost.size))
    couplings = upper + upper.T
    if cost.size < _DENSE_BELOW or couplings.nnz > cost.size**2 / 4:
        couplings = couplings.toarray()
    fields = np.bincount(singles[:, 0], values, cost.size)

    def value_and_gradient(spins: Array) -> tuple[float, Array]:
        pull = couplings @ spins
        return spins @ (pull / 2 + fields), pull + fields

    box = optimize.Bounds(-1.0, 1.0)
    ends = [
        optimize.minimize(value_and_gradient, start, jac=True, method="L-BFGS-B", bounds=box, options=_DESCENT).x
        for start in rng.uniform(-1, 1, (count, cost.size))
    ]
    return (1 - np.array(ends)) / 2
