"""What a plan does to the state. Each operation writes its steps for a forward sweep and for the adjoint sweep."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from qbench.circuit import Angle
from qbench_plugins.backends.statevector.compiler.assembly import LANE_BITS, Workspace, word
from qbench_plugins.backends.statevector.compiler.blocks import Chain, PauliString
from qbench_plugins.backends.statevector.compiler.gates import ProductTable, Slopes
from qbench_plugins.backends.statevector.compiler.sweep import Sweep
from qbench_plugins.backends.statevector.compiler.tables import Table
from qbench_plugins.backends.statevector.kernels import coefficients, diagonals, moves, rotations
from qbench_plugins.backends.statevector.kernels.coefficients import MINUS_TAN, TAN
from qbench_plugins.backends.statevector.kernels.tracing import LANES


class Operation(Protocol):
    @property
    def trainable(self) -> bool: ...

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        """Without `slopes`, apply it. With them, take its derivatives and undo it."""


def table_words(table: Table, space: Workspace) -> tuple[tuple[bool, bool], list[int]]:
    """The kernels' variant for a table, and its arguments."""
    words = [space.address_of(table.entries.array), word(table.slope), word(table.offset)]
    return (space.wide, table.entries.levels > 0), words


def pauli_words(string: PauliString, factor: complex, space: Workspace) -> tuple[int, list[int]]:
    """The flips within the lanes, and the words for `factor` times the string; its row flips come first."""
    x, z = string.x << space.shift, string.z << space.shift
    weight = factor * string.sign * (-1j) ** ((x & z).bit_count() % 4)
    swap = weight.real == 0
    parts = (-weight.imag, weight.imag) if swap else (weight.real, weight.real)
    signs = [word(-part if (lane & z).bit_count() % 2 else part) for part in parts for lane in range(LANES)]
    return x % LANES, [x >> LANE_BITS, z >> LANE_BITS, LANES * swap, *signs]


@dataclass
class Turns:
    """Rotations about one axis on different qubits. Each stands for a chain, of which it may be the middle."""

    axis: str
    turns: dict[int, int]
    chains: dict[int, Chain]
    zero: int
    measures: str
    """The axes along which slopes are needed: its own, or all three."""
    start: bool = False
    """Whether this is the product state, which is written directly and never undone."""

    @property
    def trainable(self) -> bool:
        return any(angle.trainable for chain in self.chains.values() for _, angle in chain)

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        if self.start and not slopes:
            return
        qubit_of = {1 << qubit + sweep.space.shift: qubit for qubit in self.chains}
        if any(bit < LANES for bit in qubit_of):
            self._apply(sweep, slopes, [qubit_of.get(1 << k) for k in range(LANE_BITS)], None)
        for row_bits in sweep.routine.in_threes([bit >> LANE_BITS for bit in qubit_of if bit >= LANES]):
            self._apply(sweep, slopes, [qubit_of[bit << LANE_BITS] for bit in row_bits], row_bits)

    def _apply(self, sweep: Sweep, slopes: Slopes | None, qubits: list[int | None], row_bits: list[int] | None) -> None:
        routine, parts = sweep.routine, sweep.space.parts

        def paired(words: list[int]) -> list[int]:
            return words if row_bits is None else [w for pair in zip(row_bits, words, strict=True) for w in pair]

        if slopes and self.trainable:
            for axis in self.measures:
                targets = [routine.sums() if q is None else self._slope(slopes, self.chains[q], axis) for q in qubits]
                turn = (axis, parts)
                kernel = rotations.slope_rows[turn, len(qubits)] if row_bits else rotations.slope_lanes[turn,]
                routine.add(kernel, *sweep.states, *paired(sweep.measured(*targets)))
        if self.start:
            return
        tangents = [self.zero if q is None else self.turns[q] + (MINUS_TAN if slopes else TAN) for q in qubits]
        turn = (self.axis, parts)
        for state in sweep.states:
            routine.add(
                rotations.turn_rows[turn, len(qubits)] if row_bits else rotations.turn_lanes[turn,],
                state,
                *paired(tangents),
            )
        sweep.turned([self.turns[qubit] for qubit in qubits if qubit is not None])

    def _slope(self, slopes: Slopes, chain: Chain, axis: str) -> int:
        if len(self.measures) == 1:
            return slopes.of_angle(chain[0][1])
        return slopes.of_chain(chain, axis, inside_split=not self.start)


@dataclass
class PauliTurn:
    string: PauliString
    angle: Angle
    turn: int

    @property
    def trainable(self) -> bool:
        return self.angle.trainable

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        routine = sweep.routine
        lanes, words = pauli_words(self.string, -1j, sweep.space)
        routine.reach(words[0])
        if slopes and self.trainable:
            target = sweep.measured(slopes.of_angle(self.angle))
            routine.add(rotations.overlap_pauli[lanes,], *sweep.states, *target, *words)
        pivot = 1 << words[0].bit_length() >> 1
        for state in sweep.states:
            routine.add(rotations.turn_pauli[lanes,], state, self.turn + (MINUS_TAN if slopes else TAN), pivot, *words)
        sweep.turned([self.turn])


@dataclass
class TablePhase:
    """Diagonal gates that share a parameter: one multiplication."""

    table: Table
    angle: Angle
    source: int

    @property
    def trainable(self) -> bool:
        return self.angle.trainable

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        variant, words = table_words(self.table, sweep.space)
        (target,) = sweep.measured(slopes.of_angle(self.angle)) if slopes else (0,)
        kernel = diagonals.table_phase[variant, sweep.space.parts, slopes is not None]
        sweep.routine.add(kernel, sweep.states[0], sweep.states[-1], target, self.source, *words)


@dataclass
class TermPhases:
    """Diagonal gates with an angle each, as (mask over the index, angle, slot of its phases)."""

    terms: list[tuple[int, Angle, int]]

    @property
    def trainable(self) -> bool:
        return any(angle.trainable for _, angle, _ in self.terms)

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        routine, records = sweep.routine, []
        for mask, angle, slot in self.terms:
            sums = routine.sums(2) if slopes else 0
            records += [mask >> LANE_BITS, slot, sums]
            if slopes:
                routine.after.add(
                    coefficients.collect_term[()], sweep.scale, slopes.of_angle(angle), sums, mask % LANES
                )
        routine.add(diagonals.term_phases[slopes is not None,], sweep.states[0], sweep.states[-1], *records)


@dataclass
class Product:
    """A product over qubits: the start, or the phases on either side of general one-qubit gates."""

    table: ProductTable
    start: bool = False
    trainable = False

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        action = "start" if self.start else "undo" if slopes else "apply"
        kernel = diagonals.product_table[(action, sweep.space.parts), self.table.low != self.table.high]
        sweep.routine.add(kernel, sweep.states[0], sweep.states[-1], *self.table)


class Load:
    """Start from a state that the caller gives."""

    trainable = False

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        sweep.routine.add(moves.load_state[()], sweep.states[0])


@dataclass
class Permutation:
    """Bit q of the new index is the parity of `wires[q]` in the old one, inverted if `flips` has bit q."""

    wires: list[int]
    flips: int
    trainable = False

    def apply(self, sweep: Sweep, slopes: Slopes | None) -> None:
        space = sweep.space
        images = [sum((wire >> k & 1) << q for q, wire in enumerate(self.wires)) for k in range(space.qubits)]
        constant = self.flips
        if not slopes:  # each amplitude is fetched from where it was
            images = _inverse(images)
            constant = _image(images, constant)
        images = [1 << k for k in range(space.shift)] + [image << space.shift for image in images]
        constant <<= space.shift
        low_bits = space.row_bits // 2
        tables = [_span(images[:LANE_BITS], 0), _span(images[LANE_BITS:][:low_bits], constant)]
        indices = np.array([*tables[0], *tables[1], *_span(images[LANE_BITS + low_bits :], 0)])
        whole_rows = tables[0] == list(range(LANES)) and not (indices[LANES:] % LANES).any()
        address = space.address_of((indices >> LANE_BITS) * LANES * space.parts + indices % LANES)
        for number, state in enumerate(sweep.states):
            target = space.state() if sweep.spare is None else sweep.spare
            sweep.routine.new_pass()
            sweep.routine.add(moves.permute[space.parts, whole_rows], state, target, address, low_bits)
            sweep.states[number], sweep.spare = target, state


def _span(images: list[int], constant: int) -> list[int]:
    values = [constant]
    for image in images:
        values += [value ^ image for value in values]
    return values


def _image(images: list[int], bits: int) -> int:
    result = 0
    for k, image in enumerate(images):
        result ^= image if bits >> k & 1 else 0
    return result


def _inverse(images: list[int]) -> list[int]:
    """Gaussian elimination over bits."""
    pairs = [(image, 1 << k) for k, image in enumerate(images)]
    for k in range(len(pairs)):
        pivot = next(j for j in range(k, len(pairs)) if pairs[j][0] >> k & 1)
        pairs[k], pairs[pivot] = pairs[pivot], pairs[k]
        image, source = pairs[k]
        pairs = [(i ^ image, s ^ source) if j != k and i >> k & 1 else (i, s) for j, (i, s) in enumerate(pairs)]
    return [source for _, source in pairs]
