"""An undirected weighted graph, in one form whatever the order of its edges."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from qbench import InputError
from qbench.circuit import Array, Indices
from qbench_plugins.problems._labels import label_of, numbered

MAX_NODES = 2_000_000
MAX_EDGES = 10_000_000
# Sums of squares of larger numbers overflow.
MAX_WEIGHT = 1e100

Repeats: TypeAlias = Literal["once", "add"]


@dataclass(frozen=True)
class Graph:
    name: str
    labels: list[str]
    edges: Indices
    """Shape (m, 2): places in `labels`."""
    weights: Array
    node_weights: Array | None = None


def check_size(nodes: int, edges: float = 0) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"{nodes:,} nodes or variables pass the limit of {MAX_NODES:,}")
    if edges > MAX_EDGES:
        raise InputError(f"{edges:,.0f} edges or terms pass the limit of {MAX_EDGES:,}")


def check_weights(weights: Array, place: Callable[[int], str]) -> None:
    for k in np.flatnonzero(~(np.abs(weights) <= MAX_WEIGHT))[:1]:
        raise InputError(f"{place(k)}: a weight must be a finite number of size up to 1e100, got {weights[k]}")


def simple_graph(
    name: str, labels: list[str], pairs: Indices, weights: Array, place: Callable[[int], str], repeats: Repeats = "once"
) -> Graph:
    """Sort the edges, drop loops and merge repeats. `place(k)` says where pair k was written, for messages."""
    check_size(len(labels), len(pairs))
    if not labels:
        raise InputError("the graph has no nodes")
    check_weights(weights, place)
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    order = np.flatnonzero(low != high)
    keys = (low * len(labels) + high)[order]
    by_key = np.argsort(keys, kind="stable")
    order, is_first = order[by_key], np.diff(keys[by_key], prepend=-1) != 0
    starts, weights = np.flatnonzero(is_first), weights[order]
    if repeats == "once":
        clashes = 1 + np.flatnonzero(~is_first[1:] & (weights[1:] != weights[:-1]))
        if len(clashes):
            k = clashes[order[clashes].argmin()]
            raise InputError(
                f"{place(order[k])}: the edge between {labels[low[order[k]]]} and {labels[high[order[k]]]} has weight "
                f"{weights[k]}, but {weights[k - 1]} at {place(order[k - 1])}. Graphs here are undirected; "
                'repeats = "add" adds up repeated and opposite edges'
            )
    merged = np.add.reduceat(weights, starts) if repeats == "add" and len(starts) else weights[starts]
    return Graph(name, labels, np.column_stack([low, high])[order[starts]], merged)


def from_networkx(name: str, graph: Any, repeats: Repeats = "once", weight: str | None = "weight") -> Graph:
    """`weight` names the edges' attribute; None gives every edge the weight 1."""
    edges = list(graph.edges(data=True))
    labels, ends = numbered([label_of(node) for edge in edges for node in edge[:2]], map(label_of, graph))
    if len(labels) < len(graph):
        raise InputError("two nodes have labels that print alike")

    def place(k: int) -> str:
        return f"edge ({edges[k][0]}, {edges[k][1]})"

    weights = np.empty(len(edges))
    for k, (_, _, data) in enumerate(edges):
        try:
            weights[k] = float(data.get(weight, 1))
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{place(k)}: a weight must be a number, got {data[weight]!r:.40}") from None
    return simple_graph(name, labels, ends.reshape(-1, 2), weights, place, repeats)
