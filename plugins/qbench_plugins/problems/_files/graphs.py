"""Graph files: which format one is in, and the graphs that it holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qbench import InputError
from qbench.interfaces import InputFile
from qbench_plugins.problems._files import lists
from qbench_plugins.problems._files.edge_tables import read_edge_table
from qbench_plugins.problems._files.text import TextFile, as_numbers, instance_paths, opened
from qbench_plugins.problems._graph import Graph, Repeats, check_size, from_networkx, simple_graph, undirected

_BY_SUFFIX = {".mtx": "mtx", ".gml": "gml", ".graphml": "graphml", ".g6": "graph6", ".graph6": "graph6"}
_NOT_A_GRAPH = 'read it with use = "qubo"'


def read_graphs(
    source: InputFile, format: str | None, repeats: Repeats, columns: Sequence[str] | None
) -> Iterator[Graph]:
    for path in instance_paths(source):
        with opened(path) as file:
            chosen = format or (None if columns else _recognise(file))
            if chosen == "graph6":
                yield from _graph6(file)
            elif chosen in ("gml", "graphml"):
                yield _marked_up(file, chosen, repeats)
            else:
                yield _listed(file, chosen, format is not None, repeats, columns)


def _recognise(file: TextFile) -> str | None:
    """None for a table of edges."""
    start = file.text[:100].lstrip().lower()
    if file.suffix in (".qs", ".lp", ".qubo", ".sparse"):
        raise InputError(f"a {file.suffix} file is no graph: {_NOT_A_GRAPH}, or name a graph format (gset, edges)")
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    for mark, format in (("%%matrixmarket", "mtx"), ("<", "graphml"), (">>graph6<<", "graph6")):
        if start.startswith(mark):
            return format
    if re.search(r"^\s*graph\s*\[", file.text[:10_000], re.MULTILINE):
        return "gml"
    if kind := lists.problem_line(file):
        if kind == "qubo":
            raise InputError(f"it is a qbsolv QUBO, not a graph: {_NOT_A_GRAPH}")
        return "dimacs"
    first, *rest = file.lines[:2]
    if first.strip().isdecimal():
        return "qedc"
    if not (counts := lists.COUNTS.fullmatch(first.partition("#")[0])):
        return None
    size, count = map(int, counts.groups())
    if rest and len(rest[0].partition("#")[0].split()) == 3:
        return "gset"
    if count >= len(file.lines) - 1 and (not rest or _within(file.lines[1:], size)):
        raise file.error(
            0, f'is this an edge, or does it count {size} nodes and {count} edges? Set format = "edges" or "gset"'
        )
    return None


def _within(lines: list[str], size: int) -> bool:
    table = as_numbers(lines)
    return table is not None and table.max() <= size


def _listed(file: TextFile, format: str | None, stated: bool, repeats: Repeats, columns: Sequence[str] | None) -> Graph:
    node_weights, directed = None, False
    if format in ("edges", None):
        entries = read_edge_table(file, columns, literal=stated)
    elif format == "qedc":
        entries = lists.read_qedc(file)
    elif format == "dimacs":
        entries, node_weights = lists.read_dimacs(file)
    elif format == "mtx":
        entries, symmetry = lists.read_matrix_market(file)
        directed = symmetry == "general"
    else:
        entries = lists.read_counted(file)
        loops = np.flatnonzero(np.equal(*entries.pairs.T) & (entries.values != 0))
        if len(loops) and not (stated and format == "gset"):
            raise InputError(
                f"{entries.place(loops[0])}: an entry on the diagonal marks a QUBO, not a graph: {_NOT_A_GRAPH} and "
                'format = "biqmac", "mqlib" or "qoblib". With format = "gset" it is a loop, and is dropped'
            )
    build = undirected if directed else simple_graph
    graph = build(file.name, entries.labels, entries.pairs, entries.values, entries.place, repeats)
    return replace(graph, node_weights=node_weights)


def _graph6(file: TextFile) -> Iterator[Graph]:
    import networkx as nx

    if not file.text.strip():
        raise InputError("it is empty")
    for number, line in enumerate(file.text.split("\n"), 1):
        if code := line.strip().removeprefix(">>graph6<<"):
            if not re.fullmatch(r"[?-~]+", code):
                raise InputError(f"line {number}: graph6 has only the characters from ? to ~, got {code[:60]!r}")
            try:
                check_size(0, 6 * len(code))
                graph = from_networkx(f"{file.name}:{number}", nx.from_graph6_bytes(code.encode()))
            except (nx.NetworkXError, ValueError, IndexError) as error:
                raise InputError(f"line {number}: not a whole graph6 graph: {error}") from None
            yield graph


def _marked_up(file: TextFile, format: str, repeats: Repeats) -> Graph:
    import networkx as nx

    try:
        graph = nx.parse_graphml(file.text) if format == "graphml" else _gml(file.text)
    except Exception as error:  # networkx lets many kinds through from a malformed file
        raise InputError(f"not valid {'GraphML' if format == 'graphml' else 'GML'}: {error}") from None
    present = {key for *_, data in graph.edges(data=True) for key in data}
    weight = next((key for name in ("weight", "value") for key in present if key.lower() == name), "weight")
    if (default := graph.graph.get("edge_default", {}).get(weight)) is not None:
        for *_, data in graph.edges(data=True):
            data.setdefault(weight, default)
    return from_networkx(file.name, graph, repeats, weight)


def _gml(text: str) -> Any:
    """Nodes go by their labels if each has its own, and else by their ids."""
    import networkx as nx

    graph = nx.parse_gml(text, label="id")
    labels = {node: str(label) for node, label in nx.get_node_attributes(graph, "label").items()}
    return nx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph
