"""Gathering gates into blocks: layers of one-qubit gates, runs of phases and CX gates, and other Pauli rotations."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from qbench.circuit import Angle, Gate
from qbench_plugins.backends.statevector.compiler.decompose import one_qubit, rotation, two_qubit

Chain = tuple[tuple[str, Angle], ...]
"""One qubit's consecutive rotations, as (axis, angle)."""
Monomial = tuple[int, int]
"""(parameter, feature), as in an angle's terms."""

CONSTANT: Monomial = (-1, -1)
_CLASSICAL = frozenset({"cx", "swap", "x", "cz", "z"})


@dataclass
class Layer:
    chains: dict[int, Chain] = field(default_factory=dict)

    def add(self, gate: Gate) -> None:
        assert gate.angle is not None
        chain = self.chains.get(gate.qubits[0], ())
        if chain and chain[-1][0] == gate.name:
            self.chains[gate.qubits[0]] = (*chain[:-1], (gate.name, chain[-1][1] + gate.angle))
        else:
            self.chains[gate.qubits[0]] = (*chain, (gate.name, gate.angle))


@dataclass
class Phases:
    """Z rotations, then a permutation: qubit q becomes the parity of `wires[q]`, inverted if `flips` has bit q.

    A Z rotation behind CX gates is moved in front of them, so CX RZ CX is seen as the RZZ that it is.
    """

    wires: list[int]
    flips: int = 0
    terms: dict[Monomial, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))
    """The coefficient of each monomial in the angle of each Z product, by its mask."""
    only_signs: bool = True

    @property
    def permutes(self) -> bool:
        return self.flips != 0 or any(wire != 1 << qubit for qubit, wire in enumerate(self.wires))

    def add(self, gate: Gate) -> None:
        first, last = gate.qubits[0], gate.qubits[-1]
        if gate.angle is not None:
            self.only_signs = False
            self._rotate(gate.qubits, gate.angle)
        elif gate.name == "cx":
            self.wires[last] ^= self.wires[first]
            self.flips ^= (self.flips >> first & 1) << last
        elif gate.name == "x":
            self.flips ^= 1 << first
        elif gate.name == "swap":
            for pair in (gate.qubits, gate.qubits[::-1], gate.qubits):
                self.add(Gate("cx", pair))
        else:  # Z or CZ, with its exact phase, so that a real state stays real
            subsets = [(), (first,)] if gate.name == "z" else [(), (first,), (last,), gate.qubits]
            for subset in subsets:
                self._rotate(subset, Angle.of((-1) ** len(subset) * 2 * math.pi / len(subsets)))

    def _rotate(self, qubits: Sequence[int], angle: Angle) -> None:
        mask, sign = 0, 1.0
        for qubit in qubits:
            mask ^= self.wires[qubit]
            sign = -sign if self.flips >> qubit & 1 else sign
        for coefficient, parameter, feature in angle.terms:
            group = self.terms[parameter, feature]
            group[mask] = group.get(mask, 0.0) + sign * coefficient


@dataclass(frozen=True)
class PauliString:
    """`sign` times X on the bits of `x` alone, Z on those of `z` alone, and Y on those of both."""

    x: int
    z: int
    sign: float = 1.0

    @staticmethod
    def of(paulis: str, qubits: Sequence[int], sign: float = 1.0) -> PauliString:
        x, z = (sum(1 << q for p, q in zip(paulis, qubits, strict=True) if p != other) for other in "ZX")
        return PauliString(x, z, sign)


@dataclass
class Rotation:
    string: PauliString
    angle: Angle


Block = Layer | Phases | Rotation


def gather(gates: Sequence[Gate], qubits: int, from_zero: bool) -> list[Block]:
    """Each gate joins the earliest block of its kind that it can reach. `from_zero`, block 0 is a layer on |0>."""
    lowered = _lowered(gates, from_zero)
    blocks: list[Block] = [Layer()] if from_zero else []
    places: dict[type, list[int]] = {Layer: [0] if from_zero else [], Phases: []}
    latest = [0] * qubits
    for gate, kind in zip(lowered, _kinds(lowered), strict=True):
        if kind is Rotation:
            assert gate.angle is not None
            place = len(blocks)
            blocks.append(Rotation(PauliString.of(gate.name, gate.qubits), gate.angle))
        else:
            found = bisect_left(places[kind], max([latest[qubit] for qubit in gate.qubits]))
            if found == len(places[kind]):
                places[kind].append(len(blocks))
                blocks.append(Layer() if kind is Layer else Phases([1 << qubit for qubit in range(qubits)]))
            place = places[kind][found]
            blocks[place].add(gate)  # type: ignore[union-attr]
        for qubit in gate.qubits:
            latest[qubit] = place
    return blocks


def _lowered(gates: Sequence[Gate], from_zero: bool) -> list[Gate]:
    """Only rotations and classical gates."""
    result: list[Gate] = []
    touched: set[int] = set()
    for gate in gates:
        if gate.matrix is None:
            result.append(gate)
        elif from_zero and gate.name in ("h", "x") and gate.qubits[0] not in touched:
            result += rotation("Y", gate.qubits, math.pi / 2 if gate.name == "h" else math.pi)
        elif gate.name in _CLASSICAL:
            result.append(gate)
        else:
            result += (one_qubit if len(gate.qubits) == 1 else two_qubit)(gate.matrix, *gate.qubits)
        touched.update(gate.qubits)
    return result


def _kinds(gates: list[Gate]) -> list[type]:
    """A lone RZ could join either kind of block. It goes with a layer beside it, unless it is part of a cost."""
    kinds: list[type] = []
    for gate in gates:
        diagonal_or_classical = gate.angle is None or not gate.name.strip("Z")
        kinds.append(Phases if diagonal_or_classical else Layer if len(gate.qubits) == 1 else Rotation)
    if not any(gate.name == "Z" for gate in gates):
        return kinds

    beside: dict[int, set[str]] = defaultdict(set)
    for order, outside in ((range(len(gates)), "layer"), (range(len(gates) - 1, -1, -1), "")):
        neighbour: dict[int, str] = {}
        for index in order:
            gate = gates[index]
            if gate.name == "Z":
                beside[index].add(neighbour.get(gate.qubits[0], outside))
            else:
                role = "layer" if kinds[index] is Layer else "cost" if kinds[index] is Phases and gate.angle else ""
                neighbour.update(dict.fromkeys(gate.qubits, role))
    loose = {index for index, roles in beside.items() if "layer" in roles and "cost" not in roles}
    in_costs = {m for k, gate in enumerate(gates) if kinds[k] is Phases and k not in loose for m in _monomials(gate)}
    for index in loose:
        if in_costs.isdisjoint(_monomials(gates[index])):
            kinds[index] = Layer
    return kinds


def _monomials(gate: Gate) -> set[Monomial]:
    return {(p, f) for _, p, f in gate.angle.terms} - {CONSTANT} if gate.angle else set()
