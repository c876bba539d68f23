"""`qbench export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from qbench.cli.options import RunFolder


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    folder: RunFolder,
    form: Annotated[Literal["json", "csv"], typer.Option("--format")] = "json",
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Instead of standard output.")] = None,
) -> None:
    """Write one row a trial."""
    from qbench.results import Results
    from qbench.results.export import write_csv, write_json

    results, write = Results.open(folder), {"json": write_json, "csv": write_csv}[form]
    if output is None:
        write(results, sys.stdout)
    else:
        with output.open("w", encoding="utf-8", newline="") as file:
            write(results, file)
