"""A read-out is K Pauli sums, and a loss of their expectations with its derivative."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from qbench.circuit import Array, Indices, PauliSum, Polynomial
from qbench.interfaces.evaluator import Evaluator


class Readout(ABC):
    """`batch` lists the training rows of a minibatch; None means all of them."""

    observables: Sequence[PauliSum]

    @abstractmethod
    def loss(self, values: Array, batch: Indices | None) -> Array:
        """From expectations (B, R, K) to losses (B,)."""

    @abstractmethod
    def loss_and_slope(self, values: Array, batch: Indices | None) -> tuple[float, Array]:
        """From expectations (R, K) to the loss and its derivative (R, K)."""

    # A loss that needs more than expectations overrides the methods below.

    def losses(self, evaluator: Evaluator, thetas: Array, rows: Array | None, batch: Indices | None) -> Array:
        return self.loss(evaluator.program.expectations(thetas, rows), batch)

    def loss_and_gradient(
        self, evaluator: Evaluator, theta: Array, rows: Array | None, batch: Indices | None
    ) -> tuple[float, Array]:
        values, pullback = evaluator.vjp(theta, rows)
        loss, slope = self.loss_and_slope(values, batch)
        return loss, pullback(slope)

    def gradient_points(self, evaluator: Evaluator) -> int:
        """Parameter sets that `loss_and_gradient` really runs."""
        return 1 if evaluator.adjoint else evaluator.shifted_points

    def loss_function(self, evaluator: Evaluator, rows: Array | None) -> Callable[[Array], float]:
        """The loss at one point, by the shortest path: small circuits cost less than a few Python calls."""
        return lambda theta: float(self.losses(evaluator, theta[None], rows, None)[0])

    def gradient_function(self, evaluator: Evaluator, rows: Array | None) -> Callable[[Array], tuple[float, Array]]:
        return partial(self.loss_and_gradient, evaluator, rows=rows, batch=None)


class Energy(Readout):
    """The mean of H / s, where s is `scale_of(H)`."""

    def __init__(self, hamiltonian: Polynomial) -> None:
        self.scale = self.scale_of(hamiltonian)
        self.scaled = hamiltonian.without_constant() * (1 / self.scale)
        self.observables = (PauliSum(self.scaled),)

    @staticmethod
    def scale_of(hamiltonian: Polynomial) -> float:
        """Twice the root mean square of the coefficients, so 1 for unit-weight MaxCut."""
        sizes = np.abs(hamiltonian.coefficients)
        return float(2 * sizes.max() * np.sqrt(np.mean((sizes / sizes.max()) ** 2))) if len(sizes) else 1.0

    def loss(self, values: Array, batch: Indices | None) -> Array:
        return values[:, 0, 0]

    def loss_and_slope(self, values: Array, batch: Indices | None) -> tuple[float, Array]:
        return float(values[0, 0]), np.ones((1, 1))

    def loss_function(self, evaluator: Evaluator, rows: Array | None) -> Callable[[Array], float]:
        return evaluator.program.energy if type(self) is Energy else super().loss_function(evaluator, rows)

    def gradient_function(self, evaluator: Evaluator, rows: Array | None) -> Callable[[Array], tuple[float, Array]]:
        if type(self) is Energy and evaluator.adjoint:
            return evaluator.program.energy_and_gradient
        return super().gradient_function(evaluator, rows)
