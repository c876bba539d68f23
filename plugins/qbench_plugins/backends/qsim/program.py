"""qsim gives the state; values and shots are taken from it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import qsimcirq

from qbench.circuit import Array, Bits, Circuit, PauliSum
from qbench.interfaces import Context, GateProgram
from qbench_plugins.backends._dense import draw_bits
from qbench_plugins.interop.cirq import CirqTemplate

_THREADS_FROM = 17  # qubits


class QsimProgram(GateProgram):
    def __init__(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context, shots: int | None) -> None:
        super().__init__(circuit, observables, context, shots, rotate=True)
        self._template = CirqTemplate(self.circuit)
        threads = context.threads if circuit.qubits >= _THREADS_FROM else 1
        self._simulator = qsimcirq.QSimSimulator(qsimcirq.QSimOptions(cpu_threads=threads, max_fused_gate_size=3))

    def exact(self, angles: Array) -> Array:
        values = np.zeros((len(angles), len(self.observables)))
        for index, point in enumerate(self.measurement.in_every_setting(angles)):
            values[index // len(self._diagonals)] += self._diagonals[index % len(self._diagonals)] @ self._chances(
                point
            )
        return values

    def chances(self, angles: Array) -> Array:
        return np.array([self._chances(point) for point in angles])

    def draw(self, angles: Array, shots: int) -> Bits:
        return np.array([draw_bits(self._chances(point), shots, self.context.rng) for point in angles])

    @cached_property
    def _diagonals(self) -> list[Array]:
        return [np.array([p.diagonal() for p in polynomials]) for polynomials in self.measurement.polynomials]

    def _chances(self, angles: Array) -> Array:
        # The reversed order makes qubit 0 the lowest bit, and keeps idle qubits.
        result = self._simulator.simulate(self._template.bind(angles.tolist()), qubit_order=self._template.qubits[::-1])
        chances: Array = np.square(np.abs(result.final_state_vector), dtype=float)
        return chances / chances.sum()
