"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

SuiteArgument = Annotated[str, typer.Argument(metavar="SUITE", help="A suite file, or a bundled suite's name.")]
RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="PATH=VALUE", help="Override the suite, as in ansatz.depth=4.")
]
PluginFiles = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load components from a Python file.")
]
Jobs = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, help="Trials at once, each in a worker; 0 runs them in this process."),
]
