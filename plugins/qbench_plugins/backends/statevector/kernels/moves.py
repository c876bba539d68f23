"""Kernels that move or rescale a state."""

from __future__ import annotations

from qbench_plugins.backends.statevector.kernels.arithmetic import Complex
from qbench_plugins.backends.statevector.kernels.library import Call, Int, Slot, kernel
from qbench_plugins.backends.statevector.kernels.tracing import AVX512, I64, LANES, Pointer, Value, joined, pick, when

_PARTS = (1, 2)

# Words at the head of a workspace, which the driver fills: the addresses of this block's outside arrays.
SOURCE, TARGET, BRA = range(3)

SOURCE_ROWS = (0, 1, 2, 4) if AVX512 else (0, 1)


def _outside(call: Call, word: Value | int) -> Pointer:
    return Pointer(call.work.viewed_as(I64).load(word))


@kernel(parts=_PARTS, sources=SOURCE_ROWS)
def permute(call: Call, source: Slot, target: Slot, address: Int, low_bits: Int, *, parts: int, sources: int) -> None:
    """A run of CX gates is linear in the index's bits, so a source offset is the XOR of three small tables' entries.

    The tables at `address` are for the lane, the low row bits and the high row bits. A row is one whole source row,
    or is picked from a few, or with 0 `sources` is fetched lane by lane. For picking, the words that follow are each
    lane's index into the source rows, then those rows' offsets.
    """
    tables, size = Pointer(address, I64), low_bits.like(1) << low_bits
    lanes = [tables.load(lane) for lane in range(LANES)]
    indices, offsets = (call.rest[0], call.words("Int", LANES, sources)) if sources > 1 else (None, [])
    for row in call.rows():
        origin = tables.load((row & size - 1) + LANES) ^ tables.load((row >> low_bits) + size + LANES)
        for part in range(parts):
            half = source + part * LANES
            if indices:
                moved = pick(
                    [half[origin & -LANES ^ offset] for offset in offsets], indices ^ (origin & LANES - 1).splat()
                )
            else:
                moved = half[origin] if sources else joined([half.load(origin ^ lane) for lane in lanes])
            target[row * (LANES * parts) + part * LANES] = moved


@kernel(parts=_PARTS)
def rescale(call: Call, state: Slot, factor: Slot, *, parts: int) -> None:
    with when(factor[0].compare("!=", 1.0).any()):
        for row in call.rows():
            place = state + row * (LANES * parts)
            Complex.load(place, parts).scaled(factor[0]).store(place, parts)


@kernel()
def load_state(call: Call, state: Slot, word: Int) -> None:
    source = _outside(call, word)
    for row in call.rows():
        Complex.load(source + row * (2 * LANES)).store(state + row * (2 * LANES))


@kernel(parts=_PARTS, chances=(False, True))
def store_state(call: Call, state: Slot, scale: Slot, *, parts: int, chances: bool) -> None:
    target = _outside(call, TARGET)
    for row in call.rows():
        value = Complex.load(state + row * (LANES * parts), parts).scaled(scale[0])
        if chances:
            target[row * LANES] = value.dot(value, parts)
        else:
            value.store(target + row * (2 * LANES))
