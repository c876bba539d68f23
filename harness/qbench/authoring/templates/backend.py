"""A backend for qbench."""

from collections.abc import Sequence

import numpy as np

from qbench.circuit import Array, Bits, Circuit, PauliSum, bits_of
from qbench.interfaces import Backend, Context, GateProgram, Program
from qbench.testing import reference


class Example(Backend):
    """A plain state vector in NumPy."""

    name = "example"

    def accept_width(self, qubits: int) -> None:
        self.require_memory(64 << qubits, f"a circuit of {qubits} qubits")

    def compile(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> Program:
        return Simulation(circuit, observables, context, self.shots)


class Simulation(GateProgram):
    """Put your simulator or device in place of `reference`. Each row of `angles` is one run of `self.circuit`.

    To wrap a Qiskit or Cirq sampler, see qbench_plugins.interop.samplers instead.
    """

    def exact(self, angles: Array) -> Array:
        return np.array([reference.expectations(self.circuit, self.observables, row[None])[0, 0] for row in angles])

    def chances(self, angles: Array) -> Array:
        return np.array([np.abs(reference.states(self.circuit, row[None])[0, 0]) ** 2 for row in angles])

    def draw(self, angles: Array, shots: int) -> Bits:
        # All noise comes from `self.context.rng`; give an SDK a new `self.context.seed()` for every call.
        states = [self.context.rng.choice(len(chances), shots, p=chances) for chances in self.chances(angles)]
        return bits_of(states, self.circuit.qubits)
