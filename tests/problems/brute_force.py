"""What the tests compare with: plain loops over every string."""

from itertools import product

import numpy as np

from qbench.registry import Registry
from qbench.suite.plan import generate

REGISTRY = Registry()


def instances(use, **options):
    return list(generate(REGISTRY.create("problem", {"use": use, **options})))


def instance(use, **options):
    (only,) = instances(use, **options)
    return only


def solve(task, use, seed=0, **options):
    baseline = REGISTRY.create("baseline", {"use": use, **options})
    baseline.accept(task)
    return baseline.solve(task, np.random.default_rng(seed))


def strings(size):
    """In printed order."""
    return np.array(list(product((0, 1), repeat=size)), np.uint8)


def cut(edges, bits):
    return sum(edge[2] if len(edge) == 3 else 1 for edge in edges if bits[edge[0]] != bits[edge[1]])


def weighted_edges(problem):
    """Of a MaxCut instance, by label."""
    labels = problem.task.labels
    return {(labels[i], labels[j]): -2 * c for (i, j), c in problem.task.objective.terms()}
