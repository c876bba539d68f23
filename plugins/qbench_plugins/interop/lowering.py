"""Pauli rotations that an SDK lacks, as gates that every SDK has."""

from collections.abc import Container
from itertools import pairwise

from qbench.circuit import FIXED_GATES, Gate

_TO_Z = {"X": ("h", "h"), "Y": ("sx", "sxdg")}


def lower(gate: Gate, native: Container[str]) -> list[Gate]:
    """The gate itself, or basis changes and a ladder of CX around one RZ that keeps its angle."""
    if gate.angle is None or gate.name in native:
        return [gate]
    turned = [(_TO_Z[pauli], qubit) for pauli, qubit in zip(gate.name, gate.qubits, strict=True) if pauli != "Z"]
    into, back = ([_fixed(names[side], qubit) for names, qubit in turned] for side in (0, 1))
    ladder = [_fixed("cx", *pair) for pair in pairwise(gate.qubits)]
    return [*into, *ladder, Gate("Z", gate.qubits[-1:], gate.angle), *reversed(ladder), *back]


def _fixed(name: str, *qubits: int) -> Gate:
    return Gate(name, qubits, None, FIXED_GATES[name])
