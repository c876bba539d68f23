"""Findings and tables in the terminal."""

from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from qbench.interfaces import Finding, Output, Table
from qbench.report.cells import Column, columns_of, printable

MAX_ROWS = 40
VERDICT_STYLES = {"better": "green", "worse": "red", "equivalent": "cyan", "inconclusive": "yellow"}

_GAP = 2
_NARROWEST_TEXT = 14


def show(outputs: Iterable[Output], console: Console) -> None:
    for output in outputs:
        if isinstance(output, Finding):
            console.print(Text(printable(output.text)), "", sep="\n")
        elif isinstance(output, Table) and output.terminal:
            _show_table(output, console)


def _show_table(table: Table, console: Console) -> None:
    console.print(Text(printable(table.title), "bold"))
    for part in _parts(columns_of(table.frame.head(MAX_ROWS)), console.width):
        console.print(_grid(part, console.width))
    if (hidden := len(table.frame) - MAX_ROWS) > 0:
        console.print(Text(f"and {hidden:,} more rows, in the report"))
    if table.note:
        console.print(Text(printable(table.note), "dim"))
    console.print()


def _parts(columns: list[Column], width: int) -> list[list[Column]]:
    """A number is never cut or wrapped: columns that do not fit go into a further table, beside the first again."""
    parts = [columns[:1]]
    for column in columns[1:]:
        if len(parts[-1]) > 1 and sum(_least(each) + _GAP for each in (*parts[-1], column)) - _GAP > width:
            parts.append(columns[:1])
        parts[-1].append(column)
    return parts


def _grid(columns: list[Column], width: int) -> Grid:
    widths = [_natural(column) for column in columns]
    while sum(widths) + _GAP * (len(widths) - 1) > width:
        slack = [given - _least(column) for given, column in zip(widths, columns, strict=True)]
        if max(slack) <= 0:
            break
        widths[slack.index(max(slack))] -= 1
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, given in zip(columns, widths, strict=True):
        numeric = column.values is not None and column.intervals is None
        grid.add_column(Text(column.title), justify="right" if numeric else "left", width=given, overflow="fold")
    for row in zip(*map(_cells, columns), strict=True):
        grid.add_row(*(Text(cell, VERDICT_STYLES.get(cell, "")) for cell in row))
    return grid


def _cells(column: Column) -> list[str]:
    if column.intervals is None:
        return column.texts
    widest = max(map(len, column.texts), default=0)
    return [f"{text:>{widest}} {bounds}".rstrip() for text, bounds in zip(column.texts, column.intervals, strict=True)]


def _natural(column: Column) -> int:
    """The width of the cells; a title may wrap between its words."""
    return min(200, max([1, *map(cell_len, (*_cells(column), *column.title.split()))]))


def _least(column: Column) -> int:
    return _natural(column) if column.values is not None else min(_natural(column), _NARROWEST_TEXT)
