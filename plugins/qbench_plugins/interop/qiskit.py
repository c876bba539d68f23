"""To Qiskit."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.primitives import BitArray
from qiskit.quantum_info import SparsePauliOp

from qbench.circuit import Circuit, Gate, PauliSum
from qbench_plugins.interop.lowering import lower

_ROTATIONS = {"X": "rx", "Y": "ry", "Z": "rz", "XX": "rxx", "YY": "ryy", "ZZ": "rzz"}


def to_qiskit(circuit: Circuit) -> QuantumCircuit:
    """Parameter k of the result, in one ParameterVector, stands for `circuit.angles[k]`."""
    result, slots = QuantumCircuit(circuit.qubits), iter(ParameterVector("a", len(circuit.angles)))
    for whole in circuit.gates:
        for gate in lower(whole, _ROTATIONS):
            if gate.angle is not None:
                angle = gate.angle.constant
                getattr(result, _ROTATIONS[gate.name])(next(slots) if angle is None else angle, *gate.qubits)
            else:
                _append_fixed(result, gate)
    return result


def _append_fixed(circuit: QuantumCircuit, gate: Gate) -> None:
    if gate.name == "unitary":
        circuit.unitary(gate.matrix, list(gate.qubits))
    else:
        getattr(circuit, gate.name)(*gate.qubits)


def to_sparse_pauli_op(observable: PauliSum) -> SparsePauliOp:
    terms = [("", (), observable.diagonal.constant), *observable.terms()]
    return SparsePauliOp.from_sparse_list(terms, observable.diagonal.size)


def bits_from_hex(memory: list[str], qubits: int) -> np.ndarray:
    """Aer's per-shot memory as bits of shape (shots, qubits)."""
    width = (qubits + 7) // 8
    raw = np.frombuffer(b"".join([int(shot, 16).to_bytes(width, "little") for shot in memory]), np.uint8)
    return np.unpackbits(raw.reshape(len(memory), width), axis=1, count=qubits, bitorder="little")


def bits_from_bit_array(shots: BitArray) -> np.ndarray:
    """A sampler's result as bits of shape (..., shots, clbits), with classical bit i at index i."""
    return np.unpackbits(shots.array[..., ::-1], axis=-1, count=shots.num_bits, bitorder="little")
