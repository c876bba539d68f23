"""What a solver sees of an optimisation problem."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from qbench.circuit import Bits, Polynomial
from qbench.interfaces import Task

# Penalty polynomials are scaled so that a broken constraint gives far more than this.
FEASIBLE_BELOW = 1e-6


@dataclass(frozen=True, eq=False)
class CostTask(Task):
    noun: ClassVar[str] = "an optimisation problem"

    objective: Polynomial
    """The true objective, in the problem's own sense and units."""
    sense: Literal["min", "max"] = "min"
    violation: Polynomial | None = None
    """Zero on feasible strings and positive on the rest."""
    penalty: float = 1.0
    """The weight of `violation` in the Hamiltonian."""
    hamming_weight: int | None = None
    """The number of ones in every feasible string, if that is fixed."""
    labels: Sequence[str] | None = None
    """The variables' names."""

    @property
    def size(self) -> int:
        return self.objective.size

    @property
    def sign(self) -> float:
        """The factor that turns the objective into something to minimise."""
        return -1.0 if self.sense == "max" else 1.0

    @cached_property
    def hamiltonian(self) -> Polynomial:
        """H: minimised, with penalties, without its constant."""
        cost = self.objective * self.sign
        return (cost if self.violation is None else cost + self.violation * self.penalty).without_constant()

    @cached_property
    def tolerance(self) -> float:
        """Objective values closer than this are equal up to rounding."""
        return 1e-12 * float(np.abs(self.objective.coefficients).sum()) + 1e-15 * abs(self.objective.constant)

    def feasible(self, bits: Bits) -> np.ndarray:
        if self.violation is None:
            return np.ones(bits.shape[:-1], bool)
        return self.violation.values(bits) < FEASIBLE_BELOW
