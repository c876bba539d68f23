"""Fixed matrices as Pauli rotations, up to a global phase."""

import cmath
import math

import numpy as np

from qbench.circuit import Angle, Array, Gate


def rotation(paulis: str, qubits: tuple[int, ...], angle: float) -> list[Gate]:
    return [Gate(paulis, qubits, Angle.of(angle))] if angle else []


def one_qubit(matrix: Array, qubit: int) -> list[Gate]:
    """RZ, RY, RZ."""
    (m00, m01), (m10, m11) = matrix.tolist()
    root = cmath.sqrt(m00 * m11 - m01 * m10)
    a, b = m00 / root, m10 / root
    if b == 0:
        return rotation("Z", (qubit,), -2 * cmath.phase(a))
    angles = (-cmath.phase(a) - cmath.phase(b), 2 * math.atan2(abs(b), abs(a)), cmath.phase(b) - cmath.phase(a))
    return [gate for axis, angle in zip("ZYZ", angles, strict=True) for gate in rotation(axis, (qubit,), angle)]


def two_qubit(matrix: Array, low: int, high: int) -> list[Gate]:
    """Cosine-sine decomposition: an RY of `high` chosen by `low`, between two gates on `low` chosen by `high`."""
    from scipy.linalg import cossin

    after, (first, second), before = cossin(matrix, p=2, q=2, separate=True)
    middle = rotation("Y", (high,), first + second) + rotation("ZY", (low, high), first - second)
    return _multiplexed(before, low, high) + middle + _multiplexed(after, low, high)


def _multiplexed(choices: tuple[Array, Array], low: int, high: int) -> list[Gate]:
    """at_zero = V D W and at_one = V D* W, with D diagonal."""
    from scipy.linalg import schur

    at_zero, at_one = choices
    triangle, v = schur(at_zero @ at_one.conj().T, output="complex")
    first, second = halves = np.angle(np.diag(triangle)) / 2
    w = np.exp(1j * halves)[:, None] * (v.conj().T @ at_one)
    phases = rotation("Z", (high,), -first - second) + rotation("ZZ", (low, high), second - first)
    return one_qubit(w, low) + phases + one_qubit(v, low)
