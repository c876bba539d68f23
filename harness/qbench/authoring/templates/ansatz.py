"""An ansatz for qbench."""

from pydantic import Field

from qbench.circuit import Circuit
from qbench.interfaces import Ansatz, Energy, Model, Preparation
from qbench.optimisation import CostTask


class Example(Ansatz):
    """Layers of RY rotations, with a ZY rotation on each pair of variables that the cost couples."""

    name = "example"
    takes = CostTask

    layers: int = Field(1, ge=1)
    """The number of layers."""

    def build(self, task: CostTask, preparation: Preparation) -> Model:
        # For a circuit written in Qiskit or Cirq, see `ansatz` in qbench_plugins.interop.ansatze.
        circuit = Circuit(task.size)
        pairs, _ = task.hamiltonian.order(2)
        for qubit in range(task.size):
            circuit.h(qubit)
        for _ in range(self.layers):
            shared = circuit.new_parameter()
            for pair in pairs.tolist():
                circuit.rotate("ZY", pair, shared)
            for qubit in range(task.size):
                circuit.ry(circuit.new_parameter(), qubit)
        return Model(circuit, Energy(task.hamiltonian), start=preparation.rng.normal(0, 0.1, circuit.parameters))
