"""Maximum independent set."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import Field

from qbench.optimisation import CostInstance, CostTask
from qbench_plugins.problems._graph import Graph
from qbench_plugins.problems._graph_problem import GraphProblem, Weights
from qbench_plugins.problems._labels import numbers_from
from qbench_plugins.problems._pyqubo import Compiled, require_pyqubo, total
from qbench_plugins.problems._terms import Constant


class IndependentSet(GraphProblem):
    """Choose the most nodes, or the most node weight, with no edge between two of them. Edge weights play no part."""

    name = "independent-set"

    weights: Weights | None = None
    """New weights for the nodes: all 1, uniform on (0, 1], standard normal, 1 or -1, or whole numbers from 1 to 10."""
    penalty: Constant | None = Field(None, ge=0)
    """What an edge inside the set costs in H; left out, twice the largest weight."""

    def check(self) -> None:
        require_pyqubo(self.name)

    def reweighted(self, graph: Graph, rng: np.random.Generator) -> Graph:
        return replace(graph, node_weights=self.draw_weights(len(graph.labels), rng))

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        from pyqubo import Binary

        for graph in self.graphs(rng):
            names = numbers_from(0, len(graph.labels))
            weights = np.ones(len(names)) if graph.node_weights is None else graph.node_weights
            chosen = list(map(Binary, names))
            gained = total(weight * node for weight, node in zip(weights.tolist(), chosen, strict=True))
            clashes = total(chosen[i] * chosen[j] for i, j in graph.edges.tolist())
            objective, violation = (Compiled(model).polynomial(names) for model in (gained, clashes))
            task = CostTask(objective, "max", violation, self.penalty, labels=graph.labels)
            yield CostInstance(graph.name, task, bool((weights >= 0).all()), value=partial(np.dot, weights))
