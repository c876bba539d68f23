"""Summaries of a distribution over strings, whether exact or sampled."""

from dataclasses import dataclass

import numpy as np

from qbench.circuit import Array, Bits, bits_of
from qbench.optimisation.reference import all_values
from qbench.optimisation.task import CostTask

FINAL_SHOTS = 1024
LIKELIEST = 32


@dataclass
class Outcomes:
    energy: float
    feasible: float
    """The chance of a feasible string."""
    feasible_sum: float
    """The sum of chance x objective over feasible strings."""
    optimal: float | None
    likeliest: Bits
    """The likeliest strings in order, ties to the smallest."""
    chances: Array
    shots: Bits
    exact: bool = False


def from_samples(task: CostTask, samples: Bits, optimum: float | None) -> Outcomes:
    """Every row of `samples` is equally likely."""
    packed = np.ascontiguousarray(np.packbits(samples, axis=1))  # bytes sort as the printed strings do
    _, first, counts = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_counts=True)
    strings, chances = samples[first], counts / len(samples)
    values, feasible = task.objective.values(strings), task.feasible(strings)
    order = np.argsort(-counts, kind="stable")[:LIKELIEST]
    return Outcomes(
        energy=float((chances * task.hamiltonian.values(strings)).sum()),
        feasible=float(counts[feasible].sum() / len(samples)),
        feasible_sum=float((chances * values)[feasible].sum()),
        optimal=None if optimum is None else float(chances[feasible & _optimal(task, values, optimum)].sum()),
        likeliest=strings[order],
        chances=chances[order],
        shots=samples[:FINAL_SHOTS],
    )


def from_probabilities(
    task: CostTask, probabilities: Array, optimum: float | None, rng: np.random.Generator, tie: float
) -> Outcomes:
    """Works block by block, so it needs no second array of 2^n. Chances within `tie` of each other, relatively, tie."""
    feasible_chance = feasible_sum = optimal = below = 0.0
    draws = np.sort(rng.random(FINAL_SHOTS)) * probabilities.sum()
    peak = probabilities.max()
    shots, candidates = [], []
    for first, values, feasible in all_values(task):
        block = probabilities[first : first + len(values)]
        allowed = block if feasible is None else block * feasible
        feasible_chance += allowed.sum()
        feasible_sum += (allowed * values).sum()
        if optimum is not None:
            optimal += allowed[_optimal(task, values, optimum)].sum()
        cumulative = below + np.cumsum(block)
        inside = draws[(draws >= below) & (draws < cumulative[-1])]
        shots.append(first + np.searchsorted(cumulative, inside, side="right"))
        below = cumulative[-1]
        candidates.append(first + _likeliest(block, peak, tie, len(block).bit_length() - 1, np.arange(len(block))))
    states = np.concatenate(candidates)
    states = _likeliest(probabilities[states], peak, tie, task.size, states)
    if task.violation is None:
        feasible_chance, energy = 1.0, task.sign * (feasible_sum - task.objective.constant * feasible_chance)
    else:
        energy = sum((probabilities[first : first + len(h)] * h).sum() for first, h in task.hamiltonian.blocks())
    return Outcomes(
        energy=float(energy),
        feasible=float(feasible_chance),
        feasible_sum=float(feasible_sum),
        optimal=None if optimum is None else min(1.0, float(optimal)),
        likeliest=bits_of(states, task.size),
        chances=probabilities[states],
        shots=bits_of(np.concatenate(shots), task.size),
        exact=True,
    )


def _optimal(task: CostTask, values: Array, optimum: float) -> Array:
    return task.sign * values <= task.sign * optimum + task.tolerance


def _likeliest(chances: Array, peak: float, tie: float, size: int, states: Array) -> Array:
    """The likeliest of `states`, in order; those that tie with `peak` come first, smallest printed string first."""
    ranked = np.where(chances >= peak * (1 - tie), peak, chances)
    kept = np.flatnonzero(ranked >= np.partition(ranked, -min(LIKELIEST, len(ranked)))[-min(LIKELIEST, len(ranked))])
    printed = bits_of(states[kept], size) @ (1 << np.arange(size)[::-1])
    return states[kept[np.lexsort((printed, -ranked[kept]))[:LIKELIEST]]]
