"""The optimum and the value of guessing, against which trials are scored. Every limit is on work, not on time."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from qbench.circuit import Polynomial
from qbench.errors import InputError
from qbench.hashing import stream
from qbench.optimisation.enumeration import MAX_ENUMERATED, enumerate_all
from qbench.optimisation.task import CostTask

MAX_CHECKED = 20
"""Up to this many variables, enumeration is quick enough to check a problem before anything runs."""

_READS = 8
_SWEEPS = 10_000
_WORK = 300_000_000
_PROOF_PRODUCTS = 200
_PROOF_ENTRIES = 3000
_PROOF_NODES = 200
_BOUNDED_VARIABLES = 3000


def find_reference(task: CostTask, given: float | None) -> dict[str, Any]:
    """`optimum` and where it comes from, and `random_value`, the mean objective of feasible guessing."""
    if task.size > MAX_ENUMERATED or (given is not None and task.violation is None):
        return (_search(task) if given is None else _optimum(given, "given")) | _guessing(task)
    found = enumerate_all(task)
    best, mean = (found.optimum, found.mean) if found else (None, None)
    return (_optimum(best, "enumeration") if given is None else _optimum(given, "given")) | {"random_value": mean}


def leeway(task: CostTask, given: float | None) -> float:
    """How far from the optimum a value may be and still equal it. One that the user typed may have been rounded."""
    if given is None or float(given).is_integer():
        return task.tolerance
    last_digit = 10.0 ** int(Decimal(str(given)).as_tuple().exponent)
    return max(task.tolerance, min(last_digit / 2, 1e-5 * abs(given)))


def check_small(task: CostTask, given: float | None) -> None:
    """Raise InputError if a quick enumeration finds no feasible string, or one that beats the user's optimum."""
    if task.size > MAX_CHECKED or (given is None and task.violation is None):
        return
    found = enumerate_all(task)
    if found is None:
        raise InputError("no string meets the constraints")
    if given is not None and task.sign * (given - found.optimum) > leeway(task, given):
        raise InputError(f"optimum = {given:.12g} is not the optimum, which is {found.optimum:.12g}")


def _optimum(value: float | None, source: str) -> dict[str, Any]:
    proven = value is not None and source not in ("given", "best known")
    return {"optimum": value, "optimum_proven": proven, "optimum_source": None if value is None else source}


def _search(task: CostTask) -> dict[str, Any]:
    """Long annealing and tabu runs; then a proof, where that is cheap."""
    from qbench.optimisation import local_search, milp, semidefinite

    rng = stream("reference", task.objective.digest)
    search = local_search.LocalSearch(task)
    # On a large instance one long run beats several short ones, and must outlast the baseline's.
    all_sweeps = max(_SWEEPS // 3, _WORK // search.sweep_work)
    reads, sweeps = min(_READS, all_sweeps // _SWEEPS) or 1, min(_SWEEPS, all_sweeps)
    steps = min(_SWEEPS * 10, _WORK // (_READS * search.step_work))
    best = task.best_of(np.vstack([search.anneal(reads, sweeps, rng), search.tabu(_READS, steps, rng)]))
    value = None if best is None else float(task.objective.values(best)) + 0.0
    bound = None
    if value is not None and task.violation is None and task.objective.degree <= 2 and task.size <= _BOUNDED_VARIABLES:
        bound = semidefinite.relax(task).bound
        whole_steps = not (2 * task.objective.coefficients % 1).any()
        if task.sign * (value - bound) <= (0.999 if whole_steps else task.tolerance):
            return _optimum(value, "semidefinite bound")
    products = milp.products(task)
    if products <= _PROOF_PRODUCTS and task.size + (task.linear.matrix.nnz if task.linear else 0) <= _PROOF_ENTRIES:
        solved = milp.solve(task, _PROOF_NODES)
        if solved.best is not None:
            best = task.best_of(np.array([solved.best] if best is None else [best, solved.best]))
            value = None if best is None else float(task.objective.values(best)) + 0.0
            if solved.proven:
                return _optimum(value, "milp")
    return _optimum(value, "best known") | {"optimum_bound": bound}


def _guessing(task: CostTask) -> dict[str, Any]:
    if task.violation is None:
        return {"random_value": task.objective.constant}
    if task.fixes_only_weight:
        return {"random_value": _mean_at_weight(task.objective, task.hamming_weight or 0)}
    from qbench.optimisation.local_search import feasible_guesses

    guesses = feasible_guesses(task, stream("guessing", task.objective.digest))
    mean = float(task.objective.values(guesses).mean()) if len(guesses) else None
    return {"random_value": mean, "random_value_estimated": mean is not None}


def _mean_at_weight(polynomial: Polynomial, weight: int) -> float:
    """The number of ones among a term's variables is hypergeometric."""
    mean, zeros = polynomial.constant, polynomial.size - weight
    for order, (_, coefficients) in polynomial.orders.items():
        signed = sum((-1) ** k * math.comb(weight, k) * math.comb(zeros, order - k) for k in range(order + 1))
        mean += float(coefficients.sum()) * (signed / math.comb(polynomial.size, order))
    return mean
