"""QUBO files: which format one is in, and the task that it holds."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np

from qbench import InputError
from qbench.circuit import Polynomial
from qbench.interfaces import InputFile
from qbench.optimisation import CostTask
from qbench_plugins.problems._files import lists
from qbench_plugins.problems._files.edge_tables import read_edge_table
from qbench_plugins.problems._files.lp import read_lp
from qbench_plugins.problems._files.text import TextFile, instance_paths, opened
from qbench_plugins.problems._graph import check_size, check_weights, first_of_repeats
from qbench_plugins.problems._labels import numbers_from

Sense = Literal["min", "max"]

_OFFSET = re.compile(r"^[ \t]*#\s*ObjectiveOffset\b[ \t]*(.*)", re.MULTILINE)
_CHOICES = (
    'set format to "biqmac" (minimised), "mqlib" (maximised) or "qoblib" (minimised, with a constant), which start '
    'with two counts and count an entry off the diagonal twice; or to "qbsolv", "lp", "mtx", "matrix" (rows of '
    'numbers) or "terms" (lines of two variables and a coefficient)'
)


def read_qubos(source: InputFile, format: str | None, sense: Sense | None) -> Iterator[tuple[str, CostTask]]:
    """Each file's name and task. `sense` replaces the format's own."""
    for path in instance_paths(source):
        with opened(path) as file:
            chosen = format or _recognise(file, sense)
            yield file.name, read_lp(file, sense) if chosen == "lp" else _quadratic(file, chosen, sense)


def _recognise(file: TextFile, sense: Sense | None) -> str:
    if file.suffix == ".lp":
        return "lp"
    if file.suffix == ".qs" or _OFFSET.search(file.text):
        return "qoblib"
    if file.text[:100].lstrip().lower().startswith("%%matrixmarket"):
        return "mtx"
    if lists.problem_line(file) == "qubo":
        return "qbsolv"
    if file.suffix == ".sparse" and sense:
        return "biqmac"
    raise InputError(f"its layout has several meanings; {_CHOICES}")


def _quadratic(file: TextFile, format: str, sense: Sense | None) -> CostTask:
    # Either the entries are terms, which add up; or each stands for one pair, and off the diagonal counts so often.
    times: int | None = None
    if format == "qbsolv":
        entries, times = lists.read_qbsolv(file), 1
        if sense is None and re.search(r"^c.*\b(beasley|bqp)", file.text, re.MULTILINE | re.IGNORECASE):
            raise InputError('Beasley\'s problems are maximised, and qbsolv files are not; set sense = "max" or "min"')
    elif format == "mtx":
        entries, symmetry = lists.read_matrix_market(file)
        times = 2 if symmetry == "symmetric" else None
    elif format == "matrix":
        entries = _matrix(file)
    elif format == "terms":
        entries = read_edge_table(file, None, literal=True)
    else:
        entries, times = lists.read_counted(file), 2
    pairs, values = entries.pairs, entries.values
    check_size(len(entries.labels), len(pairs))
    if times:
        kept = first_of_repeats(entries.labels, pairs, values, entries.place, "Each pair is listed once in this format")
        pairs, values = pairs[kept], values[kept]
    diagonal = np.equal(*pairs.T)
    groups = [(pairs[diagonal, :1], values[diagonal]), (pairs[~diagonal], values[~diagonal] * (times or 1))]
    objective = Polynomial.from_bit_arrays(len(entries.labels), groups, _offset(file) if format == "qoblib" else 0)
    return CostTask(objective, sense or ("max" if format == "mqlib" else "min"), labels=entries.labels)


def _offset(file: TextFile) -> float:
    if not (match := _OFFSET.search(file.text)):
        return 0.0
    place = f"line {file.text.count(chr(10), 0, match.start()) + 1}"
    try:
        offset = float(match[1])
    except ValueError:
        raise InputError(f"{place}: ObjectiveOffset should be a number, got {match[1][:40]!r}") from None
    check_weights(np.array([offset]), lambda _: place)
    return offset


def _matrix(file: TextFile) -> lists.Entries:
    """Rows of numbers between commas or spaces, as NumPy's savetxt writes them."""
    size = len(file.lines)
    check_size(size, size**2)
    file.lines[:] = [line.replace(",", " ") for line in file.lines]
    matrix = file.numbers(range(size), (size,), f"{size} numbers, as the matrix has {size} rows")
    pairs = np.argwhere(matrix)
    place = file.places(pairs[:, 0].tolist())
    check_weights(matrix[matrix != 0], place)
    return lists.Entries(numbers_from(0, size), pairs, matrix[matrix != 0], place)
