"""Random guessing."""

import numpy as np
from pydantic import Field

from qbench.interfaces import Answer, Baseline
from qbench.optimisation import CostTask


class Guessing(Baseline):
    """Uniformly random strings."""

    name = "random"
    takes = CostTask

    samples: int = Field(1024, ge=1, le=1_000_000)
    """The number of guesses."""

    def solve(self, task: CostTask, rng: np.random.Generator) -> Answer:
        return Answer(rng.integers(2, size=(self.samples, task.size), dtype=np.uint8))
