"""The optimum and the value of guessing, against which trials are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from qbench.circuit import Array, Bits, bits_of
from qbench.optimisation.task import FEASIBLE_BELOW, CostTask

MAX_ENUMERATED = 30


@dataclass(frozen=True)
class Enumeration:
    best: Bits
    optimum: float
    mean: float
    """Over the feasible strings."""


def all_values(task: CostTask) -> Iterator[tuple[int, Array, Array | None]]:
    """Every string's objective in blocks: (first state, values, feasibility or None without constraints)."""
    violations = repeat((0, None)) if task.violation is None else task.violation.blocks(task.size)
    for (first, values), (_, violation) in zip(task.objective.blocks(), violations, strict=False):
        yield first, values, None if violation is None else violation < FEASIBLE_BELOW


def enumerate_all(task: CostTask) -> Enumeration:
    best_state, best_cost, total, count = 0, np.inf, 0.0, 0
    for first, values, feasible in all_values(task):
        costs = values * task.sign
        if feasible is not None:
            total, count = total + values[feasible].sum(), count + int(feasible.sum())
            costs[~feasible] = np.inf
        if costs[state := int(costs.argmin())] < best_cost:
            best_state, best_cost = first + state, costs[state]
    mean = task.objective.constant if task.violation is None else total / max(count, 1)
    return Enumeration(bits_of(best_state, task.size), float(best_cost * task.sign) + 0.0, float(mean))


def find_reference(task: CostTask, given: float | None) -> dict[str, float | bool | None]:
    """`optimum`, whether it is proven, and `random_value`, the mean objective of feasible guessing."""
    if given is not None or task.size > MAX_ENUMERATED:
        return {"optimum": given, "optimum_proven": False, "random_value": task.objective.constant}
    found = enumerate_all(task)
    return {"optimum": found.optimum, "optimum_proven": True, "random_value": found.mean}


def check_given(task: CostTask, given: float) -> None:
    """Raise InputError if a quick enumeration contradicts the user's optimum."""
