"""A problem for qbench."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pydantic import Field

from qbench.circuit import Array, Bits, Polynomial
from qbench.optimisation import CostInstance, CostProblem, CostTask


class Example(CostProblem):
    """Choose items in a row for the most profit, where each chosen pair of neighbours costs a fee."""

    name = "example"

    items: int = Field(8, ge=2)
    """The number of items."""
    fee: float = 1.5
    """The cost of choosing two neighbours."""
    instances: int = Field(3, ge=1)
    """The number of rows to draw."""

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        for number in range(self.instances):
            profits = rng.uniform(0.5, 2, self.items)
            gains = [((i,), profit) for i, profit in enumerate(profits)]
            fees = [((i, i + 1), -self.fee) for i in range(self.items - 1)]
            task = CostTask(Polynomial.from_bits(self.items, [*gains, *fees]), sense="max")
            yield CostInstance(f"row {number + 1}", task, value=partial(self.profit, profits))

    def profit(self, profits: Array, bits: Bits) -> float:
        """The objective straight from its definition; `qbench check` holds the polynomial to it."""
        return float(profits @ bits - self.fee * np.sum(bits[:-1] & bits[1:]))
