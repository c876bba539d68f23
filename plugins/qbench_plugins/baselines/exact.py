"""The exact solver."""

import numpy as np

from qbench.interfaces import Answer, Baseline
from qbench.optimisation import CostTask
from qbench.optimisation.reference import enumerate_all


class Exact(Baseline):
    """An optimal string, by enumeration."""

    name = "exact"
    takes = CostTask

    def solve(self, task: CostTask, rng: np.random.Generator) -> Answer:
        return Answer(enumerate_all(task).best)
