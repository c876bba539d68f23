"""The base of problems that ask for the best string of bits."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from qbench.errors import InputError
from qbench.interfaces import Problem
from qbench.optimisation.instance import CostInstance
from qbench.optimisation.reference import check_given


class CostProblem(Problem):
    """Subclasses write `cost_instances`, and get the option `optimum`."""

    not_drawn_from = Problem.not_drawn_from | {"penalty"}

    optimum: float | None = None
    """The best value, if you know it. It is marked as given, and checked against what qbench finds."""

    @abstractmethod
    def cost_instances(self, rng: np.random.Generator) -> Iterable[CostInstance]:
        """As `Problem.generate`."""

    def generate(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        if self.optimum is None:
            yield from self.cost_instances(rng)
            return
        instances = list(islice(self.cost_instances(rng), 2))
        if len(instances) > 1:
            raise InputError("optimum is the value of one instance, and this entry gives several")
        for instance in instances:
            check_given(instance.task, self.optimum)
            yield replace(instance, optimum=self.optimum)
