"""Ways to set QAOA's angles. Each takes the scaled cost H / s, and gives all gammas, then all betas."""

import math

import numpy as np

from qbench.circuit import Array, Polynomial
from qbench_plugins.ansatze._fixed_angles import FIXED_ANGLES


def effective_degree(cost: Polynomial) -> float:
    """Four times the mean squared field that one spin feels; for MaxCut, the mean degree."""
    return float(4 * sum(order * (c**2).sum() for order, (_, c) in cost.orders.items()) / cost.size) or 1.0


def gamma_unit(degree: float) -> float:
    """The best gamma at depth 1 on a regular graph without triangles; at any depth, good gammas scale like it."""
    return math.asin(1 / math.sqrt(max(degree, 1.0)))


def ramps(cost: Polynomial, depth: int) -> Array:
    """Six linear ramps. Their gammas follow the degree, or they would stall on dense problems."""
    unit, x = effective_degree(cost) ** -0.5, (np.arange(depth) + 0.5) / depth
    return np.array([[*(g * unit * x), *(b * (1 - x))] for g in (0.5, 1, 2) for b in (0.35, 0.7)])


def random_angles(cost: Polynomial, gammas: int, betas: int, rng: np.random.Generator) -> Array:
    """Beyond these gammas, the landscape of a dense problem is flat."""
    highest = np.pi * effective_degree(cost) ** -0.5
    return np.concatenate([rng.uniform(0, highest, gammas), rng.uniform(0, np.pi / 2, betas)])


def fixed_angles(cost: Polynomial, depth: int) -> Array:
    """The published angles of the nearest degree that has this depth, rescaled to the cost's own degree."""
    degree = effective_degree(cost)
    nearest = min((d for d, p in FIXED_ANGLES if p == depth), key=lambda d: abs(d - degree))
    return scale_gammas(np.concatenate(FIXED_ANGLES[nearest, depth]), gamma_unit(degree) / gamma_unit(nearest))


def scale_gammas(angles: Array, factor: float) -> Array:
    return angles * np.repeat([factor, 1.0], len(angles) // 2)


def interpolate(angles: Array) -> Array:
    """Angles for one more layer, by linear interpolation (INTERP, Zhou et al. 2020)."""
    depth = len(angles) // 2
    old, new = np.linspace(0, 1, depth), np.linspace(0, 1, depth + 1)
    return np.concatenate([np.interp(new, old, part) for part in (angles[:depth], angles[depth:])])
