"""A classical baseline for qbench."""

import numpy as np
from pydantic import Field

from qbench.interfaces import Answer, Baseline
from qbench.optimisation import CostTask


class Example(Baseline):
    """From a random string, flip the bit that helps most until none does."""

    name = "example"
    takes = CostTask

    starts: int = Field(8, ge=1)
    """The number of random strings to start from; each gives one solution."""

    def solve(self, task: CostTask, rng: np.random.Generator) -> Answer:
        # `task.hamiltonian` is always minimised, whatever the problem's own sense. Take all randomness from `rng`.
        strings = rng.integers(2, size=(self.starts, task.size), dtype=np.uint8)
        moves = np.eye(task.size + 1, task.size, -1, dtype=np.uint8)  # the first flips nothing
        for bits in strings:
            while best := task.hamiltonian.values(bits ^ moves).argmin():
                bits ^= moves[best]
        return Answer(strings)
