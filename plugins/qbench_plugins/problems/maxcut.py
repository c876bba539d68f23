"""MaxCut."""

from collections.abc import Iterator

import numpy as np

from qbench.circuit import Polynomial
from qbench.optimisation import CostInstance, CostTask
from qbench_plugins.problems._graph import Graph
from qbench_plugins.problems._graph_problem import GraphProblem


class MaxCut(GraphProblem):
    """Split a graph's nodes in two so that the most edge weight crosses."""

    name = "maxcut"

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        for graph in self.graphs(rng):
            yield CostInstance(graph.name, cut_task(graph), bool((graph.weights >= 0).all()))


def cut_task(graph: Graph) -> CostTask:
    """cut = (total weight) / 2 - H, where H = sum of w/2 Z_i Z_j."""
    cut = Polynomial.from_spin_arrays(len(graph.labels), [(graph.edges, -graph.weights / 2)], graph.weights.sum() / 2)
    return CostTask(cut, "max", labels=graph.labels)
