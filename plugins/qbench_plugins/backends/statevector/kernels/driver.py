"""Running a routine: an array of words with a header, a table of passes, and their steps.

A pass applies its steps to one tile of the state after another. Its tiles fall into a fixed number of groups, each
with its own sums, so results do not depend on the number of threads.
"""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.extending import intrinsic

from qbench.circuit import Array
from qbench_plugins.backends.statevector.kernels import coefficients, diagonals, library, moves, rotations  # noqa: F401
from qbench_plugins.backends.statevector.kernels.moves import SOURCE, TARGET
from qbench_plugins.backends.statevector.kernels.tracing import I64, LANES

# The header's words. Inputs are slots; outputs are the first sums.
PASSES, SUMS, SUMS_SIZE, GROUPS, THREADS, WIDE, THETAS, FEATURES, WEIGHTS, HEADER = range(10)
# A pass's words. Tile t starts at the bits of t spread over OUTER; with a PARTNER, a second tile goes with it.
FIRST, LAST, MASK, OUTER, PARTNER, TILES, PASS_WORDS = range(7)


@intrinsic
def _call(typing: Any, function: Any, step: Any, work: Any, sums: Any, base: Any, mask: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> Any:
        builder.call(builder.inttoptr(arguments[0], library.SIGNATURE.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.none(*[types.int64] * 6), generate


@intrinsic
def _store_word(typing: Any, address: Any, word: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> Any:
        builder.store(arguments[1], builder.inttoptr(arguments[0], I64.as_pointer()))
        return context.get_dummy_value()

    return types.none(types.int64, types.int64), generate


@intrinsic
def _define_kernels(typing: Any, table: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> Any:
        words = builder.inttoptr(arguments[0], I64.as_pointer())
        for number in range(len(library.VARIANTS)):
            address = builder.ptrtoint(library.define(builder.module, number), I64)
            builder.store(address, builder.gep(words, [I64(number)]))
        return context.get_dummy_value()

    return types.none(types.int64), generate


@njit(inline="always")
def _address(array: Array) -> Any:
    return np.int64(array.ctypes.data)


@njit(inline="always")
def _run_group(code: Array, at: int, work: int, group: int, groups: int) -> None:
    sums = work + 8 * (code[SUMS] + group * code[SUMS_SIZE])
    tiles = code[at + TILES] // groups
    outer, partner = code[at + OUTER], code[at + PARTNER]
    base, number, free = 0, group * tiles, outer
    while number:
        base |= (free & -free) * (number & 1)
        free, number = free & (free - 1), number >> 1
    for _ in range(tiles):
        step = code[at + FIRST]
        while step < code[at + LAST]:
            _call(code[step], _address(code) + 8 * step, work, sums, base, code[at + MASK])
            if partner:
                _call(code[step], _address(code) + 8 * step, work, sums, base ^ partner, code[at + MASK])
            step += code[step + 1]
        base = (base - outer) & outer


@njit(inline="always")
def _fill(work: Array, slot: int, table: Array, first: int, spread: bool) -> None:
    """A slot for each column: row `first` in every lane, or if `spread` the rows from there, padded with the last."""
    for lane in range(LANES):
        row = min(first + lane * spread, len(table) - 1)
        for column in range(table.shape[1]):
            work[slot + LANES * column + lane] = table[row, column]


@njit(inline="always")
def _total(work: Array, slot: int) -> float:
    total = 0.0
    for lane in range(LANES):
        total += work[slot + lane]
    return total


def kernel_addresses() -> list[int]:
    """Compile the kernels, or load them from the cache."""
    # Numba's cache is keyed on this file and on closure variables: the hash makes it follow the kernels' files too.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    version = int(hashlib.sha256(sources).hexdigest()[:12], 16)

    @njit(cache=True)
    def define(table: int) -> int:
        _define_kernels(table)
        return version

    table = np.zeros(len(library.VARIANTS), np.int64)
    define(table.ctypes.data)
    _LOADED.append(define)  # the machine code lives as long as its dispatcher
    return [int(address) for address in table]


_LOADED: list[Any] = []
_WORD, _CODE, _VECTOR, _MATRIX = types.int64, types.int64[::1], types.float64[::1], types.float64[:, ::1]
_GIVEN_VECTOR, _GIVEN_MATRIX = _VECTOR.copy(readonly=True), _MATRIX.copy(readonly=True)
_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy"}


@njit((_CODE, _WORD, _WORD, _WORD), parallel=True, **_OPTIONS)
def _run_threaded(code: Array, at: int, work: int, groups: int) -> None:
    threads = min(code[THREADS], groups)
    for thread in prange(threads):
        for group in range(np.int64(thread) * groups // threads, (np.int64(thread) + 1) * groups // threads):
            _run_group(code, at, work, group, groups)


@njit((_CODE, _VECTOR, types.boolean), **_OPTIONS)
def _run(code: Array, work: Array, threaded: bool) -> None:
    sums, size = code[SUMS], code[SUMS_SIZE]
    for place in range(sums, sums + size * code[GROUPS]):
        work[np.uint64(place)] = 0.0
    for number in range(code[PASSES]):
        at = HEADER + number * PASS_WORDS
        if number == code[PASSES] - 1:  # the last pass works on the sums
            for group in range(1, code[GROUPS]):
                for place in range(sums, sums + size):
                    work[place] += work[place + group * size]
        groups = min(code[at + TILES], code[GROUPS])
        if threaded and groups > 1 and code[THREADS] > 1:
            _run_threaded(code, at, _address(work), groups)
        else:
            for group in range(groups):
                _run_group(code, at, _address(work), group, groups)


@njit((_CODE, _VECTOR, _GIVEN_VECTOR), **_OPTIONS)
def energy(code: Array, work: Array, theta: Array) -> float:
    """The first output at one point."""
    for index in range(len(theta)):
        for lane in range(LANES):
            work[code[THETAS] + LANES * index + lane] = theta[index]
    _run(code, work, True)
    return _total(work, code[SUMS]) if code[WIDE] else work[code[SUMS]]


@njit((_CODE, _CODE, _VECTOR, _GIVEN_VECTOR), **_OPTIONS)
def energy_and_gradient(forward: Array, backward: Array, work: Array, theta: Array) -> tuple[float, Array]:
    value = energy(forward, work, theta)
    for lane in range(LANES):
        work[backward[WEIGHTS] + lane] = 1.0 if backward[WIDE] or lane == 0 else 0.0
    _run(backward, work, True)
    gradient = np.empty(len(theta))
    for index in range(len(theta)):
        gradient[index] = _total(work, backward[SUMS] + LANES * index)
    return value, gradient


_BLOCKS = (_CODE, _CODE, _MATRIX, _GIVEN_MATRIX, _GIVEN_MATRIX, _GIVEN_MATRIX, _CODE, _MATRIX)


@njit((*_BLOCKS, _WORD, _WORD), **_OPTIONS)
def _run_share(
    forward: Array,
    backward: Array,
    spaces: Array,
    thetas: Array,
    rows: Array,
    weights: Array,
    job: Array,
    out: Array,
    share: int,
    shares: int,
) -> None:
    blocks, row_blocks, kept, source, source_step, target, target_step = job[:7]
    width = 1 if forward[WIDE] else LANES
    for block in range(share * blocks // shares, (share + 1) * blocks // shares):
        work = spaces[block if kept else share]
        # With data the lanes hold rows; without, parameter sets.
        row = block % row_blocks * width if len(rows) else 0
        point = block // row_blocks if len(rows) else block * width
        count = min(width, len(rows) - row if len(rows) else len(thetas) - point)
        if not (kept and len(weights)):
            _fill(work, forward[THETAS], thetas, point, width > 1 and not len(rows))
            _fill(work, forward[FEATURES], rows, row, width > 1)
            _store_word(_address(work) + 8 * SOURCE, source + block % row_blocks * source_step)
            _store_word(_address(work) + 8 * TARGET, target + block * target_step)
            _run(forward, work, shares == 1)
        if len(weights):
            _fill(work, backward[WEIGHTS], weights, row, width > 1)
            for lane in range(LANES if forward[WIDE] else count, LANES):
                for column in range(weights.shape[1]):
                    work[backward[WEIGHTS] + LANES * column + lane] = 0.0
            _run(backward, work, shares == 1)
            for index in range(out.shape[1]):
                out[block, index] = _total(work, backward[SUMS] + LANES * index)
            continue
        for lane in range(count):
            for index in range(out.shape[1]):
                slot = forward[SUMS] + LANES * index
                value = _total(work, slot) if forward[WIDE] else work[slot + lane]
                out[point * max(1, len(rows)) + row + lane, index] = value


@njit((*_BLOCKS, _WORD), parallel=True, **_OPTIONS)
def run_blocks(
    forward: Array,
    backward: Array,
    spaces: Array,
    thetas: Array,
    rows: Array,
    weights: Array,
    job: Array,
    out: Array,
    shares: int,
) -> None:
    """Run a batch in blocks of one point (wide) or eight, on `shares` threads.

    Without `weights`, `out` gets each point's outputs. With them, it gets each block's part of the gradient.
    `job` is (blocks, blocks a parameter set, whether each block keeps its own workspace from the forward run, and the
    address and step in bytes of the states to load and of those to store).
    """
    if shares == 1:
        _run_share(forward, backward, spaces, thetas, rows, weights, job, out, 0, 1)
    else:
        for share in prange(shares):
            _run_share(forward, backward, spaces, thetas, rows, weights, job, out, np.int64(share), shares)
