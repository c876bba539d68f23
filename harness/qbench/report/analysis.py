"""Running analyzers over a stored run."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from qbench.interfaces import Analyzer, Finding, Table
from qbench.results import Results


def publish(results: Results, analyzers: Sequence[Analyzer], console: Console | None) -> None:
    """Analyse a run, and print to `console` if there is one."""
    for analyzer in analyzers:
        for output in analyzer.analyze(results):
            if console and isinstance(output, Finding):
                console.print(Text(output.text))
            elif console and isinstance(output, Table) and output.terminal:
                table = RichTable(*map(str, output.frame.columns), title=Text(output.title))
                for row in output.frame.itertuples(index=False):
                    table.add_row(*(Text(f"{cell:.4g}" if isinstance(cell, float) else str(cell)) for cell in row))
                console.print(table)
