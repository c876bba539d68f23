"""Qiskit Aer."""

from collections.abc import Sequence
from importlib import import_module

from qbench.circuit import Circuit, PauliSum
from qbench.interfaces import Context, Program
from qbench_plugins.backends._dense import DenseBackend


class Aer(DenseBackend):
    """Qiskit's Aer simulator."""

    name = "aer"
    bytes_an_amplitude = 40

    def warm_up(self) -> None:
        import_module("qbench_plugins.backends.aer.program").warm_up()

    def compile(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> Program:
        from qbench_plugins.backends.aer.program import AerProgram

        return AerProgram(circuit, observables, context, self.shots)
