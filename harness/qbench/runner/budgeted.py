"""The objective of a trial: the harness, not the optimizer, counts, stops and records."""

import math

import numpy as np
from numpy.typing import ArrayLike

from qbench.circuit import Array, Indices
from qbench.interfaces import Checkpoint, Model, Objective
from qbench.interfaces.evaluator import Evaluator
from qbench.runner.meter import Meter

_CHECKPOINT_SPACING = 1.4


class BudgetedObjective(Objective):
    def __init__(self, model: Model, evaluator: Evaluator, meter: Meter, start: Array) -> None:
        super().__init__(model, evaluator)
        self._meter = meter
        self._shots_a_circuit = evaluator.program.shots or 0
        self._circuits = evaluator.program.settings * self.rows
        self._shots = self._circuits * self._shots_a_circuit
        self._gradient_charge = 1 if meter.budget.gradient == "adjoint" else max(1, 2 * self.size)
        self._best, self._best_loss = start, math.inf
        self._recommended: Array | None = None
        self._next_checkpoint = 0.0
        self.checkpoints: list[Checkpoint] = []
        self.epochs: list[Checkpoint] = []

    @property
    def incumbent(self) -> Array:
        """The last recommendation, or else the best point evaluated on all rows, or else the start."""
        return self._best if self._recommended is None else self._recommended

    @property
    def remaining(self) -> float:
        return self._meter.affordable(1, self._shots)

    @property
    def limited(self) -> bool:
        return self.remaining < math.inf or self._meter.budget.seconds is not None

    def __call__(self, theta: ArrayLike) -> float:
        point = self._point(theta)
        since = self._admit(1, self._shots)
        loss = self._loss(point)
        self._meter.charge(1, self._circuits, self._shots, since, loss)
        if not loss >= self._best_loss or loss == math.inf:
            self._improve(point, loss)
        return loss

    def batch(self, thetas: ArrayLike) -> Array:
        points = self._points(thetas)
        paid = points[: int(min(len(points), self.remaining))]
        losses = np.empty(0)
        if count := len(paid):
            since = self._admit(count, count * self._shots)
            losses = super().batch(paid)
            best = int(losses.argmin())  # a NaN counts as the lowest, so it is noticed
            self._meter.charge(count, count * self._circuits, count * self._shots, since, float(losses[best]))
            self._improve(paid[best], float(losses[best]))
        if count < len(points):
            self._admit(1, self._shots)
        return losses

    def value_and_grad(self, theta: ArrayLike, rows: Indices | None = None) -> tuple[float, Array]:
        point = self._point(theta)
        used = self.rows if rows is None or self._model.rows is None else len(rows)
        charge = self._gradient_charge * used / self.rows
        circuits = self._model.readout.gradient_points(self._evaluator) * self._evaluator.program.settings * used
        since = self._admit(charge, circuits * self._shots_a_circuit)
        loss, gradient = super().value_and_grad(point, rows)
        self._meter.charge(charge, circuits, circuits * self._shots_a_circuit, since, loss)
        if not math.isfinite(loss + gradient.sum()):
            raise FloatingPointError("the loss or its gradient is not finite (NaN or infinity)")
        if used == self.rows:
            self._improve(point, loss)
        return loss, gradient

    def recommend(self, theta: ArrayLike, epoch: bool = False) -> None:
        self._recommended = self._point(theta).copy()
        if epoch:
            self.epochs.append(self.checkpoint(self._recommended))

    def checkpoint(self, theta: Array) -> Checkpoint:
        return Checkpoint(self._meter.evaluations, self._meter.shots, self._meter.seconds, theta)

    def _admit(self, evaluations: float, shots: int) -> float:
        if self._meter.evaluations >= self._next_checkpoint:
            self.checkpoints.append(self.checkpoint(self.incumbent))
            self._next_checkpoint = max(1.0, self._meter.evaluations * _CHECKPOINT_SPACING)
        return self._meter.admit(evaluations, shots)

    def _improve(self, point: Array, loss: float) -> None:
        if not math.isfinite(loss):
            raise FloatingPointError(f"the loss is not finite (NaN or infinity): {loss}")
        if loss < self._best_loss:
            self._best, self._best_loss = point.copy(), loss
