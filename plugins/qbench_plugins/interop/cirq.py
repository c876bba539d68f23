"""To Cirq."""

from collections.abc import Sequence

import cirq
import numpy as np

from qbench.circuit import Circuit, Gate
from qbench_plugins.interop.lowering import lower

ROTATIONS = {
    "X": cirq.XPowGate,
    "Y": cirq.YPowGate,
    "Z": cirq.ZPowGate,
    "XX": cirq.XXPowGate,
    "YY": cirq.YYPowGate,
    "ZZ": cirq.ZZPowGate,
}
FIXED = {"h": cirq.H, "x": cirq.X, "y": cirq.Y, "z": cirq.Z, "cx": cirq.CX, "cz": cirq.CZ, "swap": cirq.SWAP}


class CirqTemplate:
    """Lays a circuit out once and builds a numeric copy for each set of angles, which is faster than sympy."""

    def __init__(self, circuit: Circuit) -> None:
        self.qubits = cirq.LineQubit.range(circuit.qubits)
        self._moments: list[list[tuple[Gate, int | None, cirq.Operation | None]]] = []
        depth, slot = [0] * circuit.qubits, 0
        for gate in (part for whole in circuit.gates for part in lower(whole, ROTATIONS)):
            moment = max(depth[q] for q in gate.qubits)
            for qubit in gate.qubits:
                depth[qubit] = moment + 1
            if moment == len(self._moments):
                self._moments.append([])
            if gate.angle is not None and gate.angle.constant is None:
                self._moments[moment].append((gate, slot, None))
                slot += 1
            else:
                self._moments[moment].append(
                    (gate, None, self._operation(gate, gate.angle.constant if gate.angle else None))
                )

    def bind(self, angles: Sequence[float]) -> cirq.Circuit:
        """`angles[k]` is the value of `circuit.angles[k]`."""
        return cirq.Circuit.from_moments(
            *(
                cirq.Moment.from_ops(*(op if k is None else self._operation(gate, angles[k]) for gate, k, op in moment))
                for moment in self._moments
            )
        )

    def _operation(self, gate: Gate, angle: float | None) -> cirq.Operation:
        qubits = [self.qubits[q] for q in gate.qubits]
        if angle is not None:
            return cirq.GateOperation(ROTATIONS[gate.name](exponent=angle / np.pi), qubits)
        if gate.name in FIXED:
            return FIXED[gate.name].on(*qubits)
        return cirq.MatrixGate(gate.matrix).on(*reversed(qubits))  # Cirq's first qubit is the highest bit
