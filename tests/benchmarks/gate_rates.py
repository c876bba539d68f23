"""How often the gate alarms on real runs of suites/ci.toml: unchanged, and with a fault planted in one group.

    python tests/benchmarks/gate_rates.py FOLDER ROUNDS [same slow loss reseeded]

Each round adds a run of each kind to FOLDER. With 0 rounds, it prints the rates over all the runs there.
"""

import sys
import tomllib
from itertools import permutations, product
from pathlib import Path
from time import perf_counter

import numpy as np

import qbench
from qbench.gate import compare, read_run
from qbench.interfaces import BudgetSpent
from qbench.registry import Registry

SUITE = Path(__file__).parents[2] / "suites" / "ci.toml"
TIMED = {"ansatz": "build", "backend": "compile", "optimizer": "run"}
LOSS = 0.02


def slowed(cls, kind):
    def twice_as_long(self, *arguments):
        began = perf_counter()
        try:
            return getattr(cls, TIMED[kind])(self, *arguments)
        finally:
            until = 2 * perf_counter() - began
            while perf_counter() < until:
                pass

    return type("Slowed", (cls,), {TIMED[kind]: twice_as_long, "__module__": __name__})


def displaced(cls, spread, salt):
    """It ends a random step away from where it should, so each trial loses a different amount."""

    def run(self, objective, start, rng):
        try:
            end = cls.run(self, objective, start, rng)
        except BudgetSpent:
            end = objective.incumbent
        return end + np.random.default_rng([salt, *end.view(np.uint64).tolist()]).normal(0, spread, len(end))

    return type("Displaced", (cls,), {"run": run, "__module__": __name__})


def reseeded(cls, salt):
    """Harmless, but every start and shot differs."""
    return type(
        "Reseeded", (cls,), {"identity": lambda self: cls.identity(self) | {"salt": salt}, "__module__": __name__}
    )


def planted(changes, group=None):
    """The suite with `changes[kind](cls)` in place of that kind's classes, in one group or in all."""
    suite, registry = tomllib.loads(SUITE.read_text()), Registry()
    for table, (kind, change) in product(suite["group"] if group is None else [suite["group"][group]], changes.items()):
        entries = table[kind] if isinstance(table[kind], list) else [table[kind]]
        first, options = registry.split(kind, entries[0])
        table[kind] = [change(first)(**options), *entries[1:]]
    return suite


def with_loss(folder, name, base, group, salt):
    """Adjust the step until the method's mean ratio is two points lower."""
    spread = 0.05
    for attempt in range(8):
        suite = planted({"optimizer": lambda cls, spread=spread: displaced(cls, spread, salt)}, group)
        run = qbench.run(suite, folder / "tries" / f"{name}-{attempt}", jobs=0, report=False)
        changes = compare(base, read_run(run.folder), ["time"]).changes
        loss = max((change.loss.mean for change in changes if change.measure == "quality"), key=abs)
        if abs(loss - LOSS) < 0.001:
            run.folder.rename(folder / name)
            return
        spread *= np.sqrt(LOSS / max(loss, LOSS / 4))


def add_round(folder, kinds):
    def run(kind, suite, jobs):
        if kind in kinds:
            qbench.run(suite, folder / f"{kind}-{number(kind)}", jobs=jobs, report=False)

    def number(kind):
        return len(list(folder.glob(f"{kind}-*")))

    run("same", SUITE, 1)
    run("slow", planted({kind: lambda cls, kind=kind: slowed(cls, kind) for kind in TIMED}, number("slow") % 4), 1)
    run("reseeded", planted({"ansatz": lambda cls: reseeded(cls, number("reseeded"))}), 0)
    if "loss" in kinds:
        salt = len(list(folder.glob("tries/*")))
        with_loss(folder, f"loss-{number('loss')}-{salt}", read_run(folder / "same-0"), number("loss") % 3, salt)


def report(folder):
    same, slow, loss, fresh = ([*map(read_run, folder.glob(f"{k}-*"))] for k in ("same", "slow", "loss", "reseeded"))
    cases = {
        "unchanged": (permutations(same, 2), []),
        "time doubled": (product(same, slow), ["quality", "cost"]),
        "2 points lost": (product(same[:1], loss), ["cost", "time"]),
        "reseeded": (permutations(fresh, 2), ["time"]),
    }
    for name, (pairs, ignored) in cases.items():
        alarms = [not compare(base, new, ignored).passes() for base, new in pairs]
        print(f"{name}: {sum(alarms)} alarms in {len(alarms)} comparisons")


if __name__ == "__main__":
    place, rounds = Path(sys.argv[1]), int(sys.argv[2])
    for _ in range(rounds):
        add_round(place, sys.argv[3:] or ["same", "slow", "loss", "reseeded"])
    if not rounds:
        report(place)
