"""QAOA with the two-rotation mixer of Garcia Sarmina, Sun and Dong (2023)."""

from typing import Literal

import numpy as np
from pydantic import Field

from qbench.circuit import Circuit
from qbench.interfaces import Model, Preparation
from qbench.optimisation import CostTask
from qbench_plugins.ansatze._cvar import CostAnsatz
from qbench_plugins.ansatze.two_local import entangled_pairs


class RxRyQaoa(CostAnsatz):
    """From |+>, each layer is exp(-i gamma H / s), RX(beta1), optionally a block of CX, and RY(beta2).

    Parameters run layer by layer: gamma, beta1, beta2.
    """

    name = "rxry-qaoa"

    depth: int = Field(1, ge=1, le=10_000)
    """The number of layers."""
    entangled: bool = True
    """Whether CX(j, k) for all j < k stands between the two rotations."""
    initial: Literal["random"] | list[float] = "random"
    """Angles drawn from [0, 2 pi), or the angles themselves."""

    def build(self, task: CostTask, preparation: Preparation) -> Model:
        readout, circuit, qubits = self.readout(task), Circuit(task.size), range(task.size)
        # The all-pairs block maps x to x ^ (x << 1), which this chain does with n - 1 gates.
        chain = entangled_pairs(task.size, "reverse_linear") if self.entangled else []
        for qubit in qubits:
            circuit.h(qubit)
        for _ in range(self.depth):
            gamma, beta1, beta2 = (circuit.new_parameter() for _ in range(3))
            circuit.evolve(readout.scaled, gamma)
            for qubit in qubits:
                circuit.rx(beta1, qubit)
            for pair in chain:
                circuit.cx(*pair)
            for qubit in qubits:
                circuit.ry(beta2, qubit)
        if isinstance(self.initial, list):
            return Model(circuit, readout, self.given_start(self.initial, circuit.parameters))
        return Model(circuit, readout, preparation.rng.uniform(0, 2 * np.pi, circuit.parameters))
