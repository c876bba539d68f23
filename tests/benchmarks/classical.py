"""The speed of the file readers and of the classical baselines, each beside a peer.

python tests/benchmarks/classical.py reading
python tests/benchmarks/classical.py solvers GRAPH_FILE...    (the peer is dwave-samplers, which pyqubo brings)
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

from qbench.registry import Registry
from qbench.suite.plan import generate

REGISTRY = Registry()
LAYOUTS = {
    "gset.txt": ("{n} {m}\n", "{0} {1} {2}\n"),
    "numbers.csv": ("source,target,weight\n", "{0},{1},{2}\n"),
    "dimacs.col": ("p edge {n} {m}\n", "e {0} {1}\n"),
    "matrix.mtx": ("%%MatrixMarket matrix coordinate real symmetric\n{n} {n} {m}\n", "{1} {0} {2}\n"),
    "names.csv": ("source;target;weight\n", "n{0};n{1};{2},5\n"),
}


def timed(work, rounds=3):
    times = []
    for _ in range(rounds):
        began = perf_counter()
        result = work()
        times.append(perf_counter() - began)
    return result, min(times)


def load(path):
    return next(generate(REGISTRY.create("problem", {"use": "maxcut", "file": path}))).task


def reading(folder):
    for count, rounds in ((100_000, 3), (1_000_000, 1)):
        nodes, rng = count // 5, np.random.default_rng(0)
        pairs = np.unique(np.sort(rng.integers(1, nodes + 1, (count * 11 // 10, 2))), axis=0)
        pairs = rng.permutation(pairs[pairs[:, 0] < pairs[:, 1]])[:count]
        rows = np.column_stack([pairs, rng.integers(1, 10, count)])
        for name, (header, line) in LAYOUTS.items():
            (folder / name).write_text(header.format(n=nodes, m=count) + "".join(map(line.format, *rows.T.tolist())))
        seconds = {name: timed(partial(load, folder / name), rounds)[1] for name in LAYOUTS}
        peer = partial(nx.read_weighted_edgelist, folder / "numbers.csv", comments="s", delimiter=",", nodetype=int)
        seconds["networkx"] = timed(peer, rounds)[1]
        print(f"{count:,} edges:", *(f"{name} {value:.2g} s" for name, value in seconds.items()), sep="\n  ")


def solvers(path):
    from dimod import BQM
    from dwave.samplers import SimulatedAnnealingSampler

    task, found = load(path), {}
    for name in ("annealing", "tabu", "greedy", "goemans-williamson"):
        baseline = REGISTRY.create("baseline", name)
        baseline.warm_up()
        answer, seconds = timed(lambda baseline=baseline: baseline.solve(task, np.random.default_rng(0)))
        found[name] = task.objective.values(answer.solution), seconds
    model = BQM(dict.fromkeys(range(task.size), 0), dict(task.hamiltonian.terms()), 0, "SPIN")
    samples, seconds = timed(partial(SimulatedAnnealingSampler().sample, model, num_reads=10, seed=1))
    found["dwave-samplers"] = task.objective.constant - samples.record.energy, seconds
    print(path)
    for name, (cuts, seconds) in found.items():
        print(f"  {name}: mean {cuts.mean():.1f}, best {cuts.max():g}, {1000 * seconds:.3g} ms")


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1] == "reading":
            reading(Path(scratch))
        for file in sys.argv[2:]:
            solvers(file)
