"""Observables: real sums of Pauli strings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from qbench.circuit.polynomial import Polynomial

PauliTerm = tuple[str, Sequence[int], float]


@dataclass(frozen=True, eq=False)
class PauliSum:
    """A diagonal part, and `others`: terms (paulis, qubits, coefficient) that hold an X or a Y."""

    diagonal: Polynomial
    others: tuple[tuple[str, tuple[int, ...], float], ...] = ()

    @classmethod
    def of(cls, qubits: int, terms: Iterable[PauliTerm]) -> PauliSum:
        """From terms such as `("XZ", (0, 2), 0.5)`; `("", (), c)` is a constant."""
        diagonal, others = [], defaultdict[tuple[str, tuple[int, ...]], float](float)
        for paulis, where, coefficient in terms:
            valid = len(paulis) == len(where) == len(set(where)) and all(0 <= q < qubits for q in where)
            if not valid or paulis.strip("XYZ"):
                raise ValueError(f"a term needs X, Y or Z on distinct qubits below {qubits}, got {paulis!r} on {where}")
            if paulis.strip("Z"):
                others[paulis, tuple(where)] += coefficient
            else:
                diagonal.append((where, coefficient))
        return cls(Polynomial.from_spins(qubits, diagonal), tuple((*key, c) for key, c in others.items()))

    def terms(self) -> Iterator[tuple[str, tuple[int, ...], float]]:
        """Every term but the constant, which is `diagonal.constant`."""
        for qubits, coefficient in self.diagonal.terms():
            yield "Z" * len(qubits), qubits, coefficient
        yield from self.others
