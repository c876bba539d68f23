"""Instances, and what can run on them: the checks that plain and tuning trials share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from qbench.errors import InputError, Unsupported
from qbench.hashing import digest, stream
from qbench.interfaces import Instance, Problem
from qbench.registry import describe_error
from qbench.suite.schema import Budget, Entry, Suite
from qbench.suite.sizing import Shape, Sizer
from qbench.suite.spending import require_finite_budget
from qbench.suite.trial import Trial

Axes = dict[str, Entry]
"""A method: a baseline, or an ansatz with its optimizer and backend."""


@dataclass(frozen=True, slots=True)
class Cell:
    """The trials that differ only in their seed, with their size; `shape` is None for baselines, skips and faults."""

    trials: list[Trial]
    shape: Shape | None


def generate(problem: Problem, purpose: str = "instances") -> Iterator[Instance]:
    """A problem's instances. Seeds never redraw them; another `purpose` does."""
    drawn_from = {key: value for key, value in problem.identity().items() if key not in problem.not_drawn_from}
    return iter(problem.generate(stream(purpose, drawn_from)))


def cell_key(problem: Entry, instance: Instance, parts: list[str], budget: Budget) -> str:
    return digest(problem.digest_without_instances, instance.digest, parts, budget.model_dump(exclude_unset=True))


class PluginFault(InputError):
    """A component raised an exception of its own while a suite was planned."""


@contextmanager
def blaming(suite: Suite, entry: Entry, instance: Instance | None = None) -> Iterator[None]:
    """Say where in the suite bad input comes from."""
    try:
        yield
    except Unsupported:
        raise
    except Exception as error:
        on = f" on {instance.name}" if instance else ""
        text = f"{suite.source}: {entry.where}{on}: {describe_error(error)}"
        if isinstance(error, InputError):
            raise InputError(text) from None
        raise PluginFault(text) from error


class Fitting:
    """Tries methods on one instance, as its first seed sees it. Each ansatz is built once."""

    def __init__(self, suite: Suite, problem: Entry, instance: Instance) -> None:
        self._suite, self.problem, self.instance = suite, problem, instance
        with blaming(suite, problem, instance):
            self.split = instance.for_seed(stream("split", suite.seeds[0], instance.stream_key))
        self.faults: list[str] = []
        self._sizers: dict[str, Sizer] = {}

    def fit(self, axes: Axes, budget: Budget) -> tuple[Shape | None, str | None]:
        """The trial's size, or why it is skipped."""
        try:
            if "baseline" not in axes:
                return self._size(axes["ansatz"], axes["optimizer"], axes["backend"], budget), None
            with blaming(self._suite, axes["baseline"], self.instance):
                axes["baseline"].component.accept(self.split.task)
            return None, None
        except Unsupported as error:
            return None, str(error)
        except PluginFault as fault:  # it fails its own trials alone, where it leaves a traceback
            if Trial("", self.problem, self.instance, 0, budget, **axes).paid:  # type: ignore[arg-type]
                raise  # their cost has no known bound
            self.faults.append(str(fault))
            return None, None

    def _size(self, ansatz: Entry, optimizer: Entry, backend: Entry, budget: Budget) -> Shape:
        suite, instance = self._suite, self.instance
        sizer = self._sizers.setdefault(ansatz.digest, Sizer(ansatz.component, self.split.task))
        with blaming(suite, ansatz, instance):
            width = sizer.accept()
        with blaming(suite, backend, instance):
            sizer.accept_width(backend.component, width)
        with blaming(suite, ansatz, instance):
            sizer.build()
        with blaming(suite, backend, instance):
            require_finite_budget(backend.component, budget)
            return sizer.shape(optimizer.component, backend.component, budget)
