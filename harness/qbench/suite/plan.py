"""Expanding a suite into trials, and checking everything that can be checked before they run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

from qbench.errors import InputError, Unsupported
from qbench.hashing import digest, stream
from qbench.interfaces import Analyzer, Instance, Problem
from qbench.registry import Registry
from qbench.suite.schema import MAX_TRIALS, Budget, Entry, Group, Suite
from qbench.suite.sizing import Shape, Sizer
from qbench.suite.sweeps import expand_entry
from qbench.suite.trial import Trial


@dataclass(frozen=True)
class Cell:
    """The trials that differ only in their seed, with their size; `shape` is None for baselines and skips."""

    trials: list[Trial]
    shape: Shape | None


@dataclass(frozen=True)
class Plan:
    suite: Suite
    cells: list[Cell]
    analyzers: list[Analyzer]

    @property
    def trials(self) -> list[Trial]:
        return [trial for cell in self.cells for trial in cell.trials]


def generate(problem: Problem, purpose: str = "instances") -> Iterator[Instance]:
    """A problem's instances. Seeds never redraw them; another `purpose` does."""
    drawn_from = {key: value for key, value in problem.identity().items() if key not in problem.not_drawn_from}
    return iter(problem.generate(stream(purpose, drawn_from)))


def make_plan(suite: Suite, registry: Registry) -> Plan:
    planner = _Planner(suite, registry)
    for group in suite.groups:
        planner.add_group(group)
    cells = planner.cells
    if all(cell.trials[0].skip for cell in cells):
        raise InputError(f"{suite.source}: nothing can run: {cells[0].trials[0].skip}")
    analyzers = suite.analyzers
    if not analyzers:
        planned = [cell.trials[0].columns() for cell in cells if not cell.trials[0].skip]
        classes: list[Any] = sorted(registry.classes("analyzer").values(), key=lambda cls: cls.name != "summary")
        analyzers = [cls() for cls in classes if cls.suits(planned)]
    return Plan(suite, cells, analyzers)


class _Planner:
    def __init__(self, suite: Suite, registry: Registry) -> None:
        self.suite, self.registry = suite, registry
        self.cells: list[Cell] = []
        self._instances: dict[str, list[Instance]] = {}
        self._defaults: dict[str, Entry] = {}
        self._seen: set[tuple[str, ...]] = set()
        self._twins: Counter[str] = Counter()

    def add_group(self, group: Group) -> None:
        for entry in (*group.problems, *group.ansatze, *group.optimizers, *group.backends, *self.suite.baselines):
            with self._blaming(entry):
                entry.component.check()
        methods = len(group.ansatze) * max(1, len(group.optimizers)) * len(group.backends) + len(self.suite.baselines)
        room = (MAX_TRIALS // len(self.suite.seeds) - len(self.cells)) // methods
        pairs: list[tuple[Entry, Instance]] = []
        for problem in group.problems:
            pairs += [(problem, instance) for instance in self._generate(problem, room - len(pairs))]
        for problem, instance in pairs:
            with self._blaming(problem, instance):
                task = instance.for_seed(stream("split", self.suite.seeds[0], instance.digest)).task
            for ansatz in group.ansatze:
                self._add_circuits(group, problem, instance, ansatz, Sizer(ansatz.component, task))
            for baseline in self.suite.baselines:
                try:
                    with self._blaming(baseline, instance):
                        baseline.component.accept(task)
                    skip = None
                except Unsupported as error:
                    skip = str(error)
                self._add(problem, instance, Budget(), None, skip, baseline=baseline)

    def _generate(self, problem: Entry, room: int) -> list[Instance]:
        if problem.digest not in self._instances:
            with self._blaming(problem):
                asked = getattr(problem.component, "instances", 1)
                found = [] if asked > room else list(islice(generate(problem.component), room + 1))
                if asked > room or len(found) > room:
                    raise InputError(f"the suite passes the limit of {MAX_TRIALS:,} trials")
                if not found:
                    raise InputError("it gives no instance")
            self._instances[problem.digest] = found
        return self._instances[problem.digest]

    def _add_circuits(self, group: Group, problem: Entry, instance: Instance, ansatz: Entry, sizer: Sizer) -> None:
        optimizers: list[Entry | None] = [*group.optimizers] or [None]
        for chosen, backend in product(optimizers, group.backends):
            optimizer = chosen or self._default(ansatz.component.default_optimizer(backend.component.noisy))
            shape = skip = None
            try:
                with self._blaming(ansatz, instance):
                    width = sizer.accept()
                with self._blaming(backend, instance):
                    sizer.accept_width(backend.component, width)
                with self._blaming(ansatz, instance):
                    sizer.build()
                with self._blaming(backend, instance):
                    shape = sizer.shape(optimizer.component, backend.component, group.budget)
            except Unsupported as error:
                skip = str(error)
            self._add(problem, instance, group.budget, shape, skip, ansatz=ansatz, optimizer=optimizer, backend=backend)

    def _add(
        self, problem: Entry, instance: Instance, budget: Budget, shape: Shape | None, skip: str | None, **axes: Entry
    ) -> None:
        parts = [entry.digest for entry in axes.values()]
        key = digest(problem.digest_without_instances, instance.digest, parts, budget.model_dump(exclude_unset=True))
        shown = (key, instance.name, *(entry.component.label or "" for entry in (problem, *axes.values())))
        if shown in self._seen:  # groups overlap
            return
        self._seen.add(shown)
        twin = self._twins[key]  # equal content under another label or name
        self._twins[key] += 1
        trials = [
            Trial(digest(key, seed, twin), problem, instance, seed, budget, skip=skip, **axes)
            for seed in self.suite.seeds
        ]
        self.cells.append(Cell(trials, shape))

    def _default(self, name: str) -> Entry:
        if name not in self._defaults:
            (self._defaults[name],) = expand_entry("optimizer", {"use": name}, (0, 0), self.registry, Path())
        return self._defaults[name]

    @contextmanager
    def _blaming(self, entry: Entry, instance: Instance | None = None) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            on = f" on {instance.name}" if instance else ""
            raise InputError(f"{self.suite.source}: {entry.where}{on}: {error}") from None
