"""The objective is all that an optimizer sees."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from qbench.circuit import Array, Indices
from qbench.interfaces.evaluator import Evaluator

if TYPE_CHECKING:
    from qbench.interfaces.ansatz import Model


class BudgetSpent(BaseException):
    """Raised by an objective in place of a call that the budget cannot pay for. Let it pass through the optimizer.

    Not an Exception, so that a library's `except Exception` cannot swallow it.
    """


class Objective:
    """The loss to minimise. In a trial it also counts, stops at the budget and records the trace."""

    def __init__(self, model: Model, evaluator: Evaluator) -> None:
        self._model, self._evaluator = model, evaluator
        self.size = model.circuit.parameters
        self.noisy = evaluator.backend.noisy
        self.rows = 1 if model.rows is None else len(model.rows)
        """The number of training rows; 1 without data."""
        self._shape = (self.size,)
        self._loss = model.readout.loss_function(evaluator, model.rows)
        self._loss_and_gradient = model.readout.gradient_function(evaluator, model.rows)

    def __call__(self, theta: ArrayLike) -> float:
        return self._loss(self._point(theta))

    def batch(self, thetas: ArrayLike) -> Array:
        """The loss of each parameter set, in one call to the backend."""
        points = self._points(thetas)
        if not len(points):
            return np.empty(0)
        return self._model.readout.losses(self._evaluator, points, self._model.rows, None)

    def value_and_grad(self, theta: ArrayLike, rows: Indices | None = None) -> tuple[float, Array]:
        """The loss and its gradient, over all training rows or the minibatch `rows`."""
        if rows is None or self._model.rows is None:
            return self._loss_and_gradient(self._point(theta))
        return self._model.readout.loss_and_gradient(self._evaluator, self._point(theta), self._model.rows[rows], rows)

    @property
    def remaining(self) -> float:
        """Plain evaluations that the budget can still pay for; infinite without a limit on evaluations or shots."""
        return math.inf

    @property
    def limited(self) -> bool:
        """Whether a budget will stop the optimizer. If not, it must stop by itself."""
        return False

    def recommend(self, theta: ArrayLike, epoch: bool = False) -> None:
        """Name the point to score if the budget ends the trial. With `epoch`, it is also kept as a checkpoint."""

    def random_start(self, rng: np.random.Generator) -> Array:
        """A fresh starting point that suits the ansatz."""
        return self._model.draw_start(rng)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._evaluator.__exit__(*error)

    def _point(self, theta: ArrayLike) -> Array:
        point = np.ascontiguousarray(theta, np.float64)
        if point.shape != self._shape:
            raise ValueError(f"theta must have shape {self._shape}, got {point.shape}")
        return point

    def _points(self, thetas: ArrayLike) -> Array:
        points = np.ascontiguousarray(thetas, np.float64)
        if points.shape[1:] != self._shape:
            raise ValueError(f"thetas must have shape (B, {self.size}), got {points.shape}")
        return points
