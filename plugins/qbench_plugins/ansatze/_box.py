"""The box relaxation of a quadratic cost: every bit may take any value from 0 to 1."""

import numpy as np
from numba import njit

from qbench.circuit import Array, Indices, Polynomial

# Short steps find deeper minima. They then lengthen, so that weights far below a penalty settle too.
_FIRST_STEP = 0.25
_GROWTH = 1.1
_MOST_SWEEPS = 1000
_FLAT = 1e-12


def box_minima(cost: Polynomial, count: int, rng: np.random.Generator) -> Array:
    """Local minima from `count` random points, of shape (count, size).

    The relaxed cost is linear in each variable, so it is not convex and its minima lie at corners. Without fields the
    centre is a stationary point, which is why no descent starts there.
    """
    (pairs, strengths), (singles, values) = cost.order(2), cost.order(1)
    ends, others, strengths = pairs.ravel(), pairs[:, ::-1].ravel(), strengths.repeat(2)
    order = np.argsort(ends, kind="stable")
    first = np.searchsorted(ends[order], np.arange(cost.size + 1))
    fields = np.bincount(singles[:, 0], values, cost.size).astype(float)
    scales = np.sqrt(np.bincount(ends, strengths**2, cost.size) + fields**2)
    spins = rng.uniform(-1, 1, (count, cost.size))
    _descend(spins, first, others[order], strengths[order], fields, scales)
    return (1 - spins) / 2


@njit(cache=True, nogil=True)
def _descend(starts: Array, first: Indices, others: Indices, strengths: Array, fields: Array, scales: Array) -> None:
    """Projected descent in place, a variable at a time: along one variable, a step of any length goes downhill."""
    for spins in starts:
        slopes = fields.copy()
        for i in range(len(spins)):
            for k in range(first[i], first[i + 1]):
                slopes[others[k]] += strengths[k] * spins[i]
        step = _FIRST_STEP
        for _ in range(_MOST_SWEEPS):
            settled = True
            for i in range(len(spins)):
                if abs(slopes[i]) <= _FLAT * scales[i] or spins[i] == -np.sign(slopes[i]):
                    continue
                moved = min(1.0, max(-1.0, spins[i] - step * slopes[i] / scales[i]))
                change, spins[i], settled = moved - spins[i], moved, False
                for k in range(first[i], first[i + 1]):
                    slopes[others[k]] += strengths[k] * change
            if settled:
                break
            step *= _GROWTH
