"""Diagonal work: phases, and the expectation of a cost.

A table is (wide, lattice). It has an entry for each amplitude if wide, or else for each row. The entry is the value
itself, or on a lattice a 16-bit level, with value = slope x level + offset.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

from qbench_plugins.backends.statevector.kernels.arithmetic import Complex, unit
from qbench_plugins.backends.statevector.kernels.library import Call, Int, Number, Slot, Sum, kernel
from qbench_plugins.backends.statevector.kernels.tracing import (
    AVX512,
    F64,
    I16,
    I64,
    LANES,
    VECTOR,
    Pointer,
    Value,
    Variable,
    joined,
    pick,
    steps,
)

_BOTH = (False, True)
_TABLES = tuple(product(_BOTH, _BOTH))
_PARTS = (1, 2)

BANK = 2 * LANES
BANKS = range(5 if AVX512 else 1)
"""A wide lattice's phases stay in registers if they fit that many banks of levels; with 0 they come from memory."""


def _level(address: Value, index: Value) -> Value:
    return Pointer(address, I16).load(index).emit("zext", I64)


def _entry(address: Value, row: Value, table: tuple[bool, bool]) -> Value:
    wide, lattice = table
    entries = Pointer(address, I16 if lattice else F64)
    entry = entries[row * LANES] if wide else entries.load(row).splat()
    return entry.emit("uitofp", VECTOR) if lattice else entry


def _multiply(
    call: Call,
    state: Pointer,
    bra: Pointer | None,
    parts: int,
    phase: Callable[[Value], Complex],
    slope: Callable[[Value, Value], None] | None = None,
) -> None:
    """Multiply by `phase(row)`. With a bra, undo it on both, and hand Im(conj(bra) state) to `slope`."""
    for row in call.rows():
        factor = phase(row) if bra is None else phase(row).conjugate()
        places = [array + row * (LANES * parts) for array in (state, bra) if array is not None]
        values = [Complex.load(place, parts) for place in places]
        for place, value in zip(places, values, strict=True):
            value.times(factor, parts).store(place, parts)
        if slope and bra is not None and parts == 2:
            slope(row, values[1].cross(values[0]))


@kernel(layout=("rows", "pairs", "banks"))
def level_phases(
    call: Call, phases: Slot, angle: Slot, count: Int, slope: Number, offset: Number, *, layout: str
) -> None:
    """exp(-i angle value / 2) for each level: a row a level, (re, im) pairs, or a row for every 8 levels."""
    half, together = angle[0] * -0.5, 1 if layout == "rows" else LANES
    for level in steps(count, together):
        levels = level.emit("sitofp", F64).splat() + [float(lane % together) for lane in range(LANES)]
        phase, place = unit(half * (slope * levels + offset)), phases + level * (2 * LANES // together)
        if layout == "pairs":
            place[0] = phase.re.shuffle([k for lane in range(LANES) for k in (lane, lane + LANES)], phase.im)
        else:
            phase.store(place)


@kernel(table=[(*table, 0) for table in _TABLES] + [(True, True, b) for b in BANKS[1:]], parts=_PARTS, undo=_BOTH)
def table_phase(
    call: Call,
    state: Slot,
    bra: Slot,
    target: Sum,
    source: Slot,
    address: Int,
    slope: Number,
    offset: Number,
    *,
    table: tuple[bool, bool, int],
    parts: int,
    undo: bool,
) -> None:
    """exp(-i angle value / 2). `source` is the angle, or on a lattice what `level_phases` left."""
    (wide, lattice, banks), total = table, Variable(call.zero)
    if parts == 1 and not lattice:
        return  # a real state takes only signs, which lie on a lattice
    rate, shift = source[0] * -0.5 * slope, source[0] * -0.5 * offset
    held = [Complex.load(source + k * 2 * LANES) for k in range(2 * banks)]

    def phase(row: Value) -> Complex:
        if not lattice:
            return unit(rate * _entry(address, row, (wide, lattice)) + shift)
        if not wide:
            return Complex.load(source + _level(address, row) * (2 * LANES))
        if banks:
            levels = Pointer(address, I16)[row * LANES].emit("zext", call.zero.bits().ir.type)
            return Complex(*(pick(part, levels) for part in zip(*held, strict=True)))
        pairs = [source.load(_level(address, row * LANES + lane) * 2, 2) for lane in range(LANES)]
        even, odd = joined(pairs[::2]), joined(pairs[1::2])
        return Complex(
            *(even.shuffle([k // 2 * 2 + part + k % 2 * LANES for k in range(LANES)], odd) for part in (0, 1))
        )

    def add_slope(row: Value, density: Value) -> None:
        total.value += density * (slope * _entry(address, row, (wide, lattice)) + offset)

    _multiply(call, state, bra if undo else None, parts, phase, add_slope)
    if undo:
        target[0] += total.value


@kernel(undo=_BOTH)
def term_phases(call: Call, state: Slot, bra: Slot, *, undo: bool) -> None:
    """Z products with an angle each. Records: (row mask, slot with the phase for even and odd rows, pair of sums)."""

    def phase(row: Value) -> Complex:
        total = Variable(call.zero)
        for mask, angles, _ in call.records("Int", "Slot", "Sum"):
            total.value += angles[(row & mask).parity() * LANES]
        return unit(total.value)

    def add_slopes(row: Value, density: Value) -> None:
        for mask, _, sums in call.records("Int", "Slot", "Sum"):
            sums[(row & mask).parity() * LANES] += density

    _multiply(call, state, bra if undo else None, 2, phase, add_slopes)


@kernel(action=(("start", 1), ("start", 2), ("apply", 2), ("undo", 2)), split=_BOTH)
def product_table(
    call: Call, state: Slot, bra: Slot, low: Slot, high: Slot, low_bits: Int, *, action: tuple[str, int], split: bool
) -> None:
    """A product over qubits, as the start or as phases. Its table is `split` into low and high row bits if large."""
    (name, parts), low_mask = action, (low_bits.like(1) << low_bits) - 1

    def factor(row: Value) -> Complex:
        first = Complex.load(low + (row & low_mask) * (2 * LANES))
        return first.times(Complex.load(high + (row >> low_bits) * (2 * LANES)), parts) if split else first

    if name == "start":
        for row in call.rows():
            factor(row).store(state + row * (LANES * parts), parts)
    else:
        _multiply(call, state, bra if name == "undo" else None, parts, factor)


@kernel(table=_TABLES, parts=_PARTS)
def expect_table(
    call: Call,
    state: Slot,
    target: Sum,
    address: Int,
    slope: Number,
    offset: Number,
    *,
    table: tuple[bool, bool],
    parts: int,
) -> None:
    total = Variable(call.zero)
    for row in call.rows():
        value = Complex.load(state + row * (LANES * parts), parts)
        total.value += value.dot(value, parts) * (slope * _entry(address, row, table) + offset)
    target[0] += total.value


@kernel(table=_TABLES, parts=_PARTS, first=_BOTH)
def add_table(
    call: Call,
    state: Slot,
    bra: Slot,
    weight: Slot,
    address: Int,
    slope: Number,
    offset: Number,
    *,
    table: tuple[bool, bool],
    parts: int,
    first: bool,
) -> None:
    """bra += weight x value x state; the `first` overwrites the bra."""
    slope, offset = slope * weight[0], offset * weight[0]
    for row in call.rows():
        factor = slope * _entry(address, row, table) + offset
        for part in range(parts):
            place = row * (LANES * parts) + part * LANES
            bra[place] = factor * state[place] if first else bra[place] + factor * state[place]


@kernel(wide=_BOTH, parts=_PARTS)
def level_chances(call: Call, state: Slot, target: Sum, address: Int, *, wide: bool, parts: int) -> None:
    """The chance of each level, in consecutive sums."""
    for row in call.rows():
        value = Complex.load(state + row * (LANES * parts), parts)
        chance = value.dot(value, parts)
        if not wide:
            target[_level(address, row) * LANES] += chance
            continue
        for lane in range(LANES):
            place = _level(address, row * LANES + lane) * LANES + lane
            target[place] = target.load(place) + chance.lane(lane)
