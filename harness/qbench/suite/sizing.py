"""How big a trial is, and the most that it can spend."""

from __future__ import annotations

import math
from dataclasses import dataclass

from qbench.circuit import Measurement
from qbench.errors import InputError
from qbench.hashing import stream
from qbench.interfaces import Ansatz, Backend, Model, Optimizer, Preparation, Task
from qbench.suite.schema import Budget


@dataclass(frozen=True)
class Shape:
    """The bounds are on one trial's training; None where only convergence or time ends it."""

    qubits: int
    parameters: int
    memory: int
    note: str
    rows: int
    settings: int
    """Circuits for one row at one point."""
    evaluations: int | None
    circuits: int | None
    shots: int | None
    score_settings: int
    """As `settings`, on the backend that scores."""


class Sizer:
    """Builds one ansatz for one task, once, and sizes it on each backend."""

    def __init__(self, ansatz: Ansatz, task: Task) -> None:
        self._ansatz, self._task = ansatz, task
        self._model: Model | None = None

    def accept(self) -> int | None:
        self._ansatz.accept(self._task)
        return self._ansatz.width(self._task)

    def accept_width(self, backend: Backend, width: int | None) -> None:
        for each in (backend, backend.score):
            if each is not None and width is not None:
                each.accept_width(width)

    def build(self) -> Model:
        if self._model is None:
            self._model = self._ansatz.build(self._task, Preparation(stream("plan")))
        return self._model

    def shape(self, optimizer: Optimizer, backend: Backend, budget: Budget) -> Shape:
        model = self.build()
        circuit, observables = model.circuit, model.readout.observables
        self.accept_width(backend, circuit.qubits)
        footprint = backend.footprint(circuit, observables, optimizer.uses_gradient)
        memory, note = footprint.memory, footprint.note
        if backend.score:
            scoring = backend.score.footprint(circuit, observables, False)
            memory += scoring.memory
            note += "; " * bool(note) + f"scored on {backend.score.name}" + f" ({scoring.note})" * bool(scoring.note)
        backend.require_memory(memory, f"a circuit of {circuit.qubits} qubits")

        rows = 1 if model.rows is None else len(model.rows)
        settings = Measurement(circuit, observables).settings if backend.shots else 1
        if backend.shots and budget.shots and budget.shots < backend.shots * settings:
            raise InputError(f"a budget of {budget.shots} shots cannot pay for one circuit of {backend.shots}")
        limits = [budget.evaluations]
        if budget.shots and backend.shots:
            limits.append(math.ceil(budget.shots / (backend.shots * settings * rows)))
        evaluations = min((limit for limit in limits if limit is not None), default=None)
        if evaluations is None and budget.seconds is None and model.smaller is None:
            own = optimizer.evaluation_bound(circuit.parameters)
            evaluations = None if own is None else own + (len(model.start) if model.start.ndim == 2 else 0)

        points = 1.0  # the most parameter sets that one charged evaluation runs
        if optimizer.uses_gradient:
            charge = 1 if budget.gradient == "adjoint" else max(1, 2 * circuit.parameters)
            points = max(points, (2 + 2 * sum(angle.trainable for angle in circuit.angles)) / charge)
        circuits = None if evaluations is None else math.ceil(evaluations * points * rows * settings)
        if budget.shots and backend.shots:
            circuits = min(circuits or budget.shots, budget.shots // backend.shots)
        shots = 0 if not backend.shots else None if circuits is None else circuits * backend.shots
        score_settings = settings
        if backend.score:
            score_settings = Measurement(circuit, observables).settings if backend.score.shots else 1
        sizes = (circuit.qubits, circuit.parameters, memory, note, rows, settings)
        return Shape(*sizes, evaluations, circuits, shots, score_settings)
