"""MaxCut."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from qbench.circuit import Bits, Polynomial
from qbench.optimisation import CostInstance, CostTask
from qbench_plugins.problems._graph import Graph
from qbench_plugins.problems._graph_problem import GraphProblem


class MaxCut(GraphProblem):
    """Split a graph's nodes in two so that the most edge weight crosses."""

    name = "maxcut"

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        return map(cut_instance, self.graphs(rng))


def cut_instance(graph: Graph) -> CostInstance:
    """cut = (total weight) / 2 - H, where H = sum of w/2 Z_i Z_j."""
    cut = Polynomial.from_spin_arrays(len(graph.labels), [(graph.edges, -graph.weights / 2)], graph.weights.sum() / 2)
    task, nonnegative = CostTask(cut, "max", labels=graph.labels), bool((graph.weights >= 0).all())
    return CostInstance(graph.name, task, nonnegative, value=partial(_crossing_weight, graph))


def _crossing_weight(graph: Graph, bits: Bits) -> float:
    return float(graph.weights[np.not_equal(*bits[graph.edges].T)].sum())
