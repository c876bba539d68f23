"""The options that every problem on a graph has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from qbench.circuit import Array, Indices
from qbench.interfaces import Problem


@dataclass(frozen=True)
class Graph:
    name: str
    labels: list[str]
    edges: Indices
    weights: Array


class GraphProblem(Problem):
    edges: list[list[int | float | str]] | None = None
    graph: Literal["regular", "cycle", "complete", "florentine"] | None = None
    nodes: int | None = Field(None, ge=1)
    degree: int = 3
    instances: int = Field(1, ge=1)

    def graphs(self, rng: np.random.Generator) -> Iterator[Graph]:
        import networkx as nx

        for k in range(self.instances):
            if self.edges is not None:
                g = nx.Graph((e[0], e[1], {"weight": e[2] if len(e) > 2 else 1}) for e in self.edges)
            elif self.graph == "regular":
                g = nx.random_regular_graph(self.degree, self.nodes, int(rng.integers(2**32)))
            elif self.graph == "florentine":
                g = nx.florentine_families_graph()
            else:
                g = getattr(nx, f"{self.graph}_graph")(self.nodes)
            index = {node: i for i, node in enumerate(sorted(g))}
            edges = np.array([(index[u], index[v]) for u, v in g.edges], np.int64).reshape(-1, 2)
            weights = np.array([w for *_, w in g.edges(data="weight", default=1)], float)
            yield Graph(f"{self.graph or 'edges'}-{len(g)}-{k}", list(map(str, index)), edges, weights)
