"""Google's qsim, through Cirq."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from qbench import InputError
from qbench.circuit import Circuit, PauliSum
from qbench.interfaces import Context, Program
from qbench_plugins.backends._dense import DenseBackend


class Qsim(DenseBackend):
    """Google's qsim simulator, in single precision."""

    name = "qsim"
    precision = "single"
    bytes_an_amplitude = 40

    def check(self) -> None:
        if find_spec("qsimcirq") is None:
            raise InputError("qsim is unavailable: qsimcirq has no wheel for Linux on Arm or for Intel Macs")

    def warm_up(self) -> None:
        import_module("qbench_plugins.backends.qsim.program")

    def compile(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> Program:
        from qbench_plugins.backends.qsim.program import QsimProgram

        return QsimProgram(circuit, observables, context, self.shots)
