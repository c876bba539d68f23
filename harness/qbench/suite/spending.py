"""The most that trials can ask of a hardware service, final scoring included."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from qbench.errors import InputError
from qbench.interfaces import Backend
from qbench.optimisation.outcomes import FINAL_SHOTS
from qbench.suite.schema import Budget

if TYPE_CHECKING:
    from qbench.suite.plan import Cell

Work = tuple[int, int, int]
"""Calls to a backend, the circuits in them, and their shots."""


def require_finite_budget(backend: Backend, budget: Budget) -> None:
    if backend.paid and budget.evaluations is None and not (budget.shots and backend.shots):
        raise InputError("a real device needs a finite budget: set budget.evaluations or budget.shots")


def hardware_bound(cells: Iterable[Cell], paid_only: bool = False) -> tuple[int | None, int | None] | None:
    """(jobs, shots); both None without a budget. None if no trial sends jobs."""
    jobs = shots = 0
    for cell in cells:
        for backend, work in _work(cell):
            bound = backend.job_bound(*work or (1, 1, 1))
            if bound is None and backend.paid:  # it does not say, so take each call for a job
                bound = (work[0], work[2]) if work else (1, 1)
            if bound is None or (paid_only and not backend.paid):
                continue
            if work is None:
                return None, None
            jobs, shots = jobs + bound[0] * len(cell.trials), shots + bound[1] * len(cell.trials)
    return (jobs, shots) if jobs else None


def _work(cell: Cell) -> Iterator[tuple[Backend, Work | None]]:
    """One trial's training, which may have no bound, then its two ways of scoring: expectations, and final shots."""
    trial, shape = cell.trials[0], cell.shape
    if shape is None or trial.backend is None:
        return
    backend: Backend = trial.backend.component
    if shape.circuits is None or shape.evaluations is None or shape.shots is None:
        yield backend, None
    else:
        assert trial.optimizer
        # A call is charged at least one evaluation; only a minibatch's gradient can cost less, down to one row's share.
        calls = shape.evaluations * (shape.rows if trial.optimizer.component.uses_gradient else 1)
        yield backend, (min(calls, shape.circuits), shape.circuits, shape.shots)
    scorer = backend.score or backend
    circuits = trial.instance.scored_rows() * shape.score_settings
    yield scorer, (1, circuits, circuits * (scorer.shots or 0))
    yield scorer, (1, 1, max(FINAL_SHOTS, scorer.shots or 0))
