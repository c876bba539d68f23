"""`qbench export`."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Literal

import typer

from qbench.cli.options import PluginFiles, RunFolder
from qbench.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    folder: RunFolder,
    form: Annotated[Literal["json", "csv", "pytest-benchmark"], typer.Option("--format")] = "json",
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Instead of standard output.")] = None,
    plugins: PluginFiles = None,
) -> None:
    """Write one row a trial, or their times as pytest-benchmark saves them."""
    from qbench.results import Results
    from qbench.results.export import write_csv, write_json, write_pytest_benchmark

    write = {"json": write_json, "csv": write_csv, "pytest-benchmark": write_pytest_benchmark}[form]
    results = Results.open(folder)
    if output is None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write(results, sys.stdout)
        return
    if ".sqlite" in output.resolve().name:
        raise InputError(f"{output} is the name of a run's store; choose another --output")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("w", encoding="utf-8", newline="") as file:
            write(results, file)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from None
