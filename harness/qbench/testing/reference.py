"""A plain simulator, slow and easy to read, that backends are held to."""

from collections.abc import Sequence

import numpy as np

from qbench.circuit import FIXED_GATES, AngleMap, Array, Circuit, PauliSum


def states(circuit: Circuit, thetas: Array, rows: Array | None = None) -> Array:
    """Shape (B, R, 2^qubits); qubit i is bit i of the index."""
    angles = AngleMap([gate.angle for gate in circuit.gates if gate.angle is not None]).values(thetas, rows)
    halves = iter(np.moveaxis(angles, 2, 0)[..., None] / 2)
    state = np.zeros((*angles.shape[:2], 2**circuit.qubits), complex)
    state[..., 0] = 1
    for gate in circuit.gates:
        if gate.matrix is not None:
            state = _apply(state, gate.matrix, gate.qubits)
        else:
            half = next(halves)
            state = np.cos(half) * state - 1j * np.sin(half) * _apply_paulis(state, gate.name, gate.qubits)
    return state


def expectations(circuit: Circuit, observables: Sequence[PauliSum], thetas: Array, rows: Array | None = None) -> Array:
    """Shape (B, R, K)."""
    state = states(circuit, thetas, rows)
    values = np.zeros((*state.shape[:2], len(observables)))
    for k, observable in enumerate(observables):
        values[..., k] = observable.diagonal.constant
        for paulis, qubits, coefficient in observable.terms():
            values[..., k] += coefficient * np.vecdot(state, _apply_paulis(state, paulis, qubits)).real
    return values


def _apply_paulis(state: Array, paulis: str, qubits: Sequence[int]) -> Array:
    for pauli, qubit in zip(paulis, qubits, strict=True):
        state = _apply(state, FIXED_GATES[pauli.lower()], [qubit])
    return state


def _apply(state: Array, matrix: Array, qubits: Sequence[int]) -> Array:
    width, count = state.shape[-1].bit_length() - 1, len(qubits)
    axes = [width - qubit for qubit in reversed(qubits)]
    tensor = state.reshape(-1, *[2] * width)
    product = np.tensordot(matrix.reshape([2] * 2 * count), tensor, (range(count, 2 * count), axes))
    return np.moveaxis(product, range(count), axes).reshape(state.shape)
