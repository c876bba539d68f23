"""An optimizer for qbench."""

import numpy as np
from pydantic import Field

from qbench.circuit import Array
from qbench.interfaces import Objective, Optimizer


class Example(Optimizer):
    """Take random steps, and keep those that lower the loss."""

    name = "example"

    steps: int = Field(200, ge=1)
    """The number of steps to try."""
    spread: float = Field(0.1, gt=0)
    """The typical size of a step in each parameter."""

    def minimize(self, objective: Objective, start: Array, rng: np.random.Generator) -> Array:
        # The harness counts evaluations and stops this at the budget. Take all randomness from `rng`.
        best, lowest = start, objective(start)
        for _ in range(self.steps):
            point = best + rng.normal(0, self.spread, objective.size)
            if (loss := objective(point)) < lowest:
                best, lowest = point, loss
        return best
