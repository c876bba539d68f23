"""qsim at its fastest: gates go straight to its C++ circuit, for Cirq's objects would cost more than small states."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import qsimcirq
from qsimcirq import qsim

from qbench.circuit import FIXED_GATES, Array, Bits, Circuit, Gate, PauliSum
from qbench.interfaces import Context
from qbench_plugins.backends._simulator import SimulatorProgram
from qbench_plugins.interop.lowering import lower

_THREADS_FROM = 17  # qubits
_ROTATIONS = {
    "X": qsim.kXPowGate,
    "Y": qsim.kYPowGate,
    "Z": qsim.kZPowGate,
    "XX": qsim.kXXPowGate,
    "YY": qsim.kYYPowGate,
    "ZZ": qsim.kZZPowGate,
}
_FIXED = {"h": qsim.kH, "x": qsim.kX, "y": qsim.kY, "z": qsim.kZ, "cx": qsim.kCX, "cz": qsim.kCZ, "swap": qsim.kSWAP}


class _Step(NamedTuple):
    time: int
    qubits: list[int]
    kind: Any
    """None for a matrix."""
    argument: Any
    """The index of a variable angle, or else the gate's options or matrix."""


class QsimProgram(SimulatorProgram):
    def __init__(
        self,
        circuit: Circuit,
        observables: Sequence[PauliSum],
        context: Context,
        shots: int | None,
        gate_errors: Mapping[int, float],
        readout_error: float,
    ) -> None:
        super().__init__(circuit, observables, context, shots, ideal=not (gate_errors or readout_error))
        self.flips = np.full(circuit.qubits, readout_error) if readout_error else None
        self._gate_errors = gate_errors
        self._steps = _schedule(self.circuit)
        self._options = qsimcirq.QSimOptions(
            cpu_threads=context.threads if circuit.qubits >= _THREADS_FROM else 1,
            max_fused_gate_size=_fused_size(circuit.qubits),
        ).as_dict()

    def states(self, angles: Array) -> Iterator[Array]:
        for exponents in angles / np.pi:
            options = {**self._options, "c": self._bind(exponents.tolist(), noisy=False), "s": 0}
            yield qsim.qsim_simulate_fullstate(options, 0).view(np.complex64)

    def trajectories(self, angles: Array, shots: int) -> Bits:
        if not self._gate_errors:
            return super().trajectories(angles, shots)
        bits = np.empty((len(angles), shots, self.circuit.qubits), np.uint8)
        for exponents, drawn in zip(angles / np.pi, bits, strict=True):
            circuit = self._bind(exponents.tolist(), noisy=True)
            end = self._steps[-1].time + 2 if self._steps else 0
            qsim.add_gate_channel(qsim.kMeasurement, end, list(range(self.circuit.qubits)), {}, circuit)
            options = {**self._options, "c": circuit}
            for shot, seed in enumerate(self.context.rng.integers(2**31, size=shots).tolist()):
                options["s"] = seed
                drawn[shot] = qsim.qtrajectory_sample(options)
        return bits

    def _bind(self, exponents: list[float], noisy: bool) -> Any:
        circuit = qsim.NoisyCircuit() if noisy else qsim.Circuit()
        circuit.num_qubits = self.circuit.qubits
        add_gate = qsim.add_gate_channel if noisy else qsim.add_gate
        add_matrix = qsim.add_matrix_gate_channel if noisy else qsim.add_matrix_gate
        for time, qubits, kind, argument in self._steps:
            if kind is None:
                add_matrix(time, qubits, argument, circuit)
            else:
                add_gate(
                    kind, time, qubits, _power(exponents[argument]) if type(argument) is int else argument, circuit
                )
            if noisy and (rate := self._gate_errors.get(len(qubits))):
                qsim.add_channel(time + 1, qubits, _depolarising(len(qubits), rate), circuit)
        return circuit


def _fused_size(qubits: int) -> int:
    return 2 if qubits < 14 else 3


def _schedule(circuit: Circuit) -> list[_Step]:
    """Gates in order of time; odd times are left for noise."""
    steps, busy, slots = [], [0] * circuit.qubits, iter(range(len(circuit.gates)))
    for gate in (part for whole in circuit.gates for part in lower(whole, _ROTATIONS)):
        time = max(busy[qubit] for qubit in gate.qubits)
        for qubit in gate.qubits:
            busy[qubit] = time + 2
        steps.append(_step(gate, time, slots))
    return sorted(steps, key=lambda step: step.time)


def _step(gate: Gate, time: int, slots: Iterator[int]) -> _Step:
    qubits = list(gate.qubits)
    if gate.angle is not None:
        angle = gate.angle.constant
        return _Step(time, qubits, _ROTATIONS[gate.name], next(slots) if angle is None else _power(angle / np.pi))
    if gate.name in _FIXED:
        return _Step(time, qubits, _FIXED[gate.name], {})
    # As in Cirq, the first qubit of a matrix is its highest bit.
    return _Step(time, qubits[::-1], None, _floats(np.asarray(gate.matrix)).tolist())


def _power(exponent: float) -> dict[str, float]:
    return {"exponent": exponent, "global_shift": 0.0}


def _floats(matrix: Array) -> Array:
    return matrix.astype(np.complex64).ravel().view(np.float32)


@cache
def _depolarising(qubits: int, rate: float) -> list[tuple[float, Array, bool]]:
    """(chance, matrix, is unitary): with chance `rate`, a uniform Pauli string, which may be the identity."""
    strings = product([np.eye(2), *(FIXED_GATES[name] for name in "xyz")], repeat=qubits)
    return [
        (rate / 4**qubits + (1 - rate) * (index == 0), _floats(reduce(np.kron, factors)), True)
        for index, factors in enumerate(strings)
    ]
