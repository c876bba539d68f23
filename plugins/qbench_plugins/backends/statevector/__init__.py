"""Our engine."""

from collections.abc import Sequence

import numpy as np

from qbench.circuit import FIXED_GATES, AngleMap, Array, Bits, Circuit, PauliSum
from qbench.interfaces import Context, GateProgram, Program
from qbench_plugins.backends._dense import DenseBackend, draw_bits


class Statevector(DenseBackend):
    """qbench's own simulator, in double precision."""

    name = "statevector"
    bytes_an_amplitude = 32

    def compile(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> Program:
        return _Plain(circuit, observables, context, self.shots, rotate=True)


class _Plain(GateProgram):
    def chances(self, angles: Array) -> Array:
        n = self.circuit.qubits
        state = np.zeros((len(angles),) + (2,) * n, complex)
        state.reshape(len(angles), -1)[:, 0] = 1
        slot = 0

        def apply(s: Array, m: Array, qubits: Sequence[int]) -> Array:
            k, axes = len(qubits), [n - q for q in reversed(qubits)]
            return np.moveaxis(np.tensordot(m.reshape((2,) * 2 * k), s, (range(k, 2 * k), axes)), range(k), axes)

        for gate in self.circuit.gates:
            if gate.angle is None:
                state = apply(state, gate.matrix, gate.qubits)
                continue
            a = gate.angle.constant
            if a is None:
                a, slot = angles[:, slot].reshape((-1,) + (1,) * n), slot + 1
            other = state
            for p, q in zip(gate.name, gate.qubits):
                other = apply(other, FIXED_GATES[p.lower()], [q])
            state = np.cos(a / 2) * state - 1j * np.sin(a / 2) * other
        return abs(state.reshape(len(angles), -1)) ** 2

    def exact(self, angles: Array) -> Array:
        p = self.chances(self.measurement.in_every_setting(angles))
        return sum(
            p[s :: self.settings] @ np.array([q.diagonal() for q in ps]).T
            for s, ps in enumerate(self.measurement.polynomials)
        )

    def draw(self, angles: Array, shots: int) -> Bits:
        return np.array([draw_bits(p, shots, self.context.rng) for p in self.chances(angles)])
