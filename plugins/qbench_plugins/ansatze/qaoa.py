"""The quantum approximate optimisation algorithm."""

from typing import Literal

import numpy as np
from pydantic import Field

from qbench.circuit import Angle, Array, Circuit, Polynomial, parameter
from qbench.interfaces import Ansatz, Energy, Model, Preparation
from qbench.optimisation import CostTask


class Qaoa(Ansatz):
    """QAOA: from |+>, each layer is exp(-i gamma H / s), then exp(+i beta sum X).

    Parameters are all gammas, then all betas. Subclass it and replace `prepare` and `mix` for another start and mixer.
    """

    name = "qaoa"
    takes = CostTask

    depth: int = Field(1, ge=1, le=10_000)
    """The number of layers."""
    initial: Literal["ramp", "random"] | list[float] = "ramp"
    """How the angles start, or the angles themselves."""

    def prepare(self, circuit: Circuit, task: CostTask) -> None:
        """Append the start state."""
        for qubit in range(task.size):
            circuit.h(qubit)

    def mix(self, circuit: Circuit, task: CostTask, beta: Angle) -> None:
        """Append one mixing layer."""
        angle = -2 * beta
        for qubit in range(task.size):
            circuit.rx(angle, qubit)

    def build(self, task: CostTask, preparation: Preparation) -> Model:
        readout, circuit = Energy(task.hamiltonian), Circuit(task.size, 2 * self.depth)
        self.prepare(circuit, task)
        for layer in range(self.depth):
            circuit.evolve(readout.scaled, parameter(layer))
            self.mix(circuit, task, parameter(self.depth + layer))
        if isinstance(self.initial, list):
            return Model(circuit, readout, self.given_start(self.initial, circuit.parameters))
        if self.initial == "random":
            return Model(circuit, readout, preparation.rng.uniform(0, np.pi, circuit.parameters))
        return Model(circuit, readout, ramps(readout.scaled, self.depth))


def ramps(scaled: Polynomial, depth: int) -> Array:
    """Six linear ramps. Their gammas follow the field that one spin feels, or they would stall on dense problems."""
    field = np.sqrt(sum(order * (c**2).sum() for order, (_, c) in scaled.orders.items()) / scaled.size)
    unit, x = 1 / (2 * field) if field else 1.0, (np.arange(depth) + 0.5) / depth
    return np.array([[*(g * unit * x), *(b * (1 - x))] for g in (0.5, 1, 2) for b in (0.35, 0.7)])
