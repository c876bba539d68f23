"""Our engine. docs/engine.md explains how it works."""

from collections.abc import Sequence
from importlib import import_module

from qbench.circuit import Circuit, PauliSum
from qbench.interfaces import Context, Program
from qbench_plugins.backends._dense import DenseBackend


class Statevector(DenseBackend):
    """qbench's own simulator: double precision, with adjoint gradients."""

    name = "statevector"
    bytes_an_amplitude = 32

    def warm_up(self) -> None:
        import_module("qbench_plugins.backends.statevector.sampled")
        import_module("qbench_plugins.backends.statevector.kernels.addresses").kernel_addresses()

    def compile(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> Program:
        from qbench_plugins.backends.statevector.program import ExactProgram
        from qbench_plugins.backends.statevector.sampled import SampledProgram

        if self.shots:
            return SampledProgram(circuit, observables, context, self.shots)
        program = ExactProgram(circuit, observables, context)
        program.prepare("expectations")
        return program
