"""Checks for problems, on their first few instances."""

import pickle
from collections.abc import Iterator
from itertools import islice

import numpy as np

from qbench.circuit import Bits, bits_of, text_of
from qbench.errors import Unsupported
from qbench.interfaces import Answer, Instance, Problem
from qbench.optimisation import CostInstance
from qbench.plugin_files import pack
from qbench.testing.faults import Fault, require, require_close, require_repeatable

_ENUMERATED_UP_TO = 16  # variables


def instances(problem: Problem) -> None:
    for instance in _instances(problem):
        require(isinstance(instance, Instance), f"it must give instances, got {type(instance).__name__}")
        copy = pickle.loads(pack(instance))
        require(copy.digest == instance.digest, "an instance's `digest` changes on the way to a worker")
        seen = instance.for_seed(np.random.default_rng(0))
        require(seen.digest == instance.digest, "`digest` must be the same for every seed")


def seeding(problem: Problem) -> None:
    def contents(rng: np.random.Generator) -> list[tuple[str, str, str]]:
        return [(each.name, each.digest, each.for_seed(rng).stream_key) for each in _instances(problem, rng)]

    require_repeatable("instances", contents)


def values(problem: Problem) -> None:
    """The polynomial against the problem's own definition, and against the scores that trials get."""
    for instance, strings in _costs(problem):
        task, reference = instance.task, instance.reference()
        strings = strings[task.feasible(strings)]
        strings = strings[:: max(1, len(strings) // 64)]
        expected = task.objective.values(strings)
        tolerance = 1e-9 * np.abs(expected).max(initial=1)
        if instance.value is not None:
            direct = np.array([instance.value(bits) for bits in strings], float)
            if not np.allclose(direct, expected, 0, tolerance):
                worst = np.abs(direct - expected).argmax()
                mirrored = np.allclose(direct, task.objective.values(strings[:, ::-1]), 0, tolerance)
                negated = np.ptp(direct + expected) <= tolerance < np.ptp(direct)
                cause = "reversed bits: " if mirrored else "wrong sign: " if negated else ""
                raise Fault(
                    f"{cause}at {text_of(strings[worst])} the polynomial gives {expected[worst]:.6g}, "
                    f"and `value` gives {direct[worst]:.6g}"
                )
        for bits, value in zip(strings[:8], expected, strict=False):
            scored = instance.score_answer(Answer(bits), reference).scalars["top_value"]
            require_close(f"the score of {text_of(bits)}", scored, value, tolerance)
        if instance.nonnegative:
            require(expected.min(initial=0) >= -tolerance, "wrong sign: it is marked `nonnegative`, and is negative")


def optimum(problem: Problem) -> None:
    """Against enumeration. The lowest H must be a feasible optimum, or training would aim at something else."""
    for instance, strings in _costs(problem):
        task = instance.task
        if task.size > _ENUMERATED_UP_TO:
            raise Unsupported(f"{task.size} variables are too many to enumerate")
        feasible, objective = task.feasible(strings), task.objective.values(strings)
        require(feasible.any(), "no string is feasible")
        best = task.sign * (task.sign * objective[feasible]).min()
        tolerance = 1e-9 * np.abs(objective).max(initial=1)
        require_close("the optimum", instance.reference()["optimum"], best, tolerance)
        if task.violation is not None:
            require(task.violation.values(strings).min() > -1e-9, "wrong sign: `violation` must not be negative")
            energies = task.hamiltonian.values(strings)
            ground = strings[energies.argmin()]
            require(
                energies[feasible].min() <= energies.min() + tolerance,
                f"`penalty` is too small: the infeasible {text_of(ground)} has the lowest energy",
            )
        if task.hamming_weight is not None and task.violation is not None:
            ones = strings[feasible].sum(axis=1)
            require((ones == task.hamming_weight).all(), "a feasible string does not have `hamming_weight` ones")


CHECKS = [instances, seeding, values, optimum]


def _instances(problem: Problem, rng: np.random.Generator | None = None) -> list[Instance]:
    found = list(islice(problem.generate(rng or np.random.default_rng(0)), 3))
    require(found, "it gives no instance")
    return found


def _costs(problem: Problem) -> Iterator[tuple[CostInstance, Bits]]:
    """Each instance with all its strings in random order, or with some if they are too many."""
    rng = np.random.default_rng(0)
    for instance in _instances(problem):
        if not isinstance(instance, CostInstance):
            raise Unsupported("it has no cost polynomial")
        size = instance.task.size
        if size <= _ENUMERATED_UP_TO:
            yield instance, bits_of(rng.permutation(2**size), size)
        else:
            yield instance, rng.integers(2, size=(64, size), dtype=np.uint8)
