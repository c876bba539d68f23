"""Standard hard problems that are written directly in spins."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qbench.circuit import Array, Bits, Polynomial
from qbench.optimisation import CostInstance, CostProblem, CostTask
from qbench_plugins.problems._terms import Constant

MAX_DENSE = 4000
"""Spins that are all coupled."""

# The square of a larger sum is rounded, and the best partitions then look alike.
_LARGEST_SUM = 90_000_000


class Labs(CostProblem):
    """Low-autocorrelation binary sequences: minimise the sum of the squared autocorrelations, a cost of order 4."""

    name = "labs"
    examples = [{"size": 7}]

    size: int = Field(ge=2, le=200)
    """The length of the sequence."""

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        size = self.size
        # The square of the sum of s_i s_(i+k): each product with itself is 1, and each pair of them comes twice.
        terms = [((i, i + k, j, j + k), 2.0) for k in range(1, size) for i, j in combinations(range(size - k), 2)]
        objective = Polynomial.from_spins(size, terms, size * (size - 1) / 2)
        yield CostInstance(f"labs-{size}", CostTask(objective), value=_sidelobe_energy)


class NumberPartition(CostProblem):
    """Split numbers into two sets: minimise the squared difference of their sums."""

    name = "number-partition"
    examples = [{"numbers": [4, 5, 6, 7, 8]}]

    numbers: list[Constant] | None = Field(None, min_length=1, max_length=MAX_DENSE)
    """The numbers."""
    size: int | None = Field(None, ge=1, le=MAX_DENSE)
    """Draw this many whole numbers, in place of `numbers`."""
    largest: int = Field(1000, ge=1)
    """They are drawn evenly from 1 to this."""
    instances: int = Field(1, ge=1)
    """How many sets to draw."""

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.numbers is None) == (self.size is None):
            raise ValueError("give either numbers or size")
        if sum(map(abs, self.numbers or ())) + (self.size or 0) * self.largest > _LARGEST_SUM:
            raise ValueError(f"the numbers may add up to {_LARGEST_SUM:,}, or squared differences would be rounded")
        return self

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        if self.numbers is not None:
            yield _partition(f"partition-{len(self.numbers)}", np.array(self.numbers, float))
            return
        for number in range(self.instances):
            drawn = rng.integers(1, self.largest + 1, self.size or 0)
            yield _partition(f"partition-{self.size}-{number}", drawn.astype(float))


class SherringtonKirkpatrick(CostProblem):
    """The spin glass with all pairs coupled: minimise the sum of J_ij s_i s_j / sqrt(size)."""

    name = "sherrington-kirkpatrick"
    examples = [{"size": 6}]

    size: int = Field(ge=2, le=MAX_DENSE)
    """The number of spins."""
    couplings: Literal["normal", "signs"] = "normal"
    """J is standard normal, or 1 or -1."""
    instances: int = Field(1, ge=1)
    """How many to draw."""

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        pairs = np.column_stack(np.triu_indices(self.size, 1))
        for number in range(self.instances):
            drawn = rng.standard_normal(len(pairs))
            couplings = (np.sign(drawn) if self.couplings == "signs" else drawn) / np.sqrt(self.size)
            objective = Polynomial.from_spin_arrays(self.size, [(pairs, couplings)])
            yield CostInstance(f"sk-{self.size}-{self.couplings}-{number}", CostTask(objective))


def _sidelobe_energy(bits: Bits) -> float:
    spins = 1.0 - 2.0 * bits
    return float((np.correlate(spins, spins, "full")[len(spins) :] ** 2).sum())


def _partition(name: str, numbers: Array) -> CostInstance:
    pairs = np.column_stack(np.triu_indices(len(numbers), 1))
    groups = [(pairs, 2 * numbers[pairs].prod(axis=1))]
    objective = Polynomial.from_spin_arrays(len(numbers), groups, (numbers**2).sum())
    return CostInstance(name, CostTask(objective), value=partial(_squared_difference, numbers))


def _squared_difference(numbers: Array, bits: Bits) -> float:
    return float((numbers @ (1.0 - 2.0 * bits)) ** 2)
