"""`qbench compare` and `qbench history`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qbench.cli.options import PluginFiles
from qbench.errors import InputError

if TYPE_CHECKING:
    from qbench.gate.wording import Account

Format = Annotated[Literal["text", "markdown"], typer.Option("--format", help="Markdown suits a pull request.")]

_SIDE = "A run folder, an exported JSON file, or a folder of repeats of one run."
_FIGURES = (".png", ".pdf", ".svg")


class Measure(StrEnum):
    QUALITY = "quality"
    COST = "cost"
    TIME = "time"


def register(app: typer.Typer) -> None:
    app.command()(compare)
    app.command()(history)


def compare(
    base: Annotated[Path, typer.Argument(help=_SIDE)],
    new: Annotated[Path, typer.Argument(help="Likewise.")],
    strict: Annotated[bool, typer.Option("--strict", help="Fail on an inconclusive verdict too.")] = False,
    require: Annotated[list[Measure] | None, typer.Option(help="Exit with 2 if this cannot be judged.")] = None,
    ignore: Annotated[list[Measure] | None, typer.Option(help="Do not judge this.")] = None,
    form: Format = "text",
    plugins: PluginFiles = None,
) -> None:
    """The regression gate: judge NEW against BASE.

    Exit status 1 on a regression, or on trials that newly fail or are missing; 2 if nothing is comparable.
    """
    from qbench import gate
    from qbench.gate.wording import account

    comparison = gate.compare(gate.read_run(base), gate.read_run(new), ignore or ())
    _print(account(comparison, strict, require or ()), form)
    for measure in require or ():
        if measure in comparison.unjudged:
            raise InputError(f"{measure} is required, and was not judged: {comparison.unjudged[measure]}")
    raise typer.Exit(int(not comparison.passes(strict)))


def history(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help=f"Oldest first. {_SIDE}")],
    figure: Annotated[Path, typer.Option("--output", metavar="FILE", help="The trend figure.")] = Path("history.png"),
    form: Format = "text",
    plugins: PluginFiles = None,
) -> None:
    """Show the trend of quality and time over runs, and mark its steps."""
    from qbench.console import messages
    from qbench.gate import read_run
    from qbench.gate.history import History

    if figure.suffix.lower() not in _FIGURES:
        raise InputError(f"--output {figure}: the figure's name must end in one of {', '.join(_FIGURES)}")
    trend = History.of([read_run(path) for path in runs])
    _print(trend.account(), form)
    try:
        trend.draw(figure)
    except OSError as error:
        raise InputError(f"cannot write {figure}: {error.strerror}") from None
    messages().print(f"Figure: {figure}")


def _print(account: "Account", form: str) -> None:
    from qbench.console import output

    if form == "markdown":
        print(account.markdown(), end="")
    else:
        account.show(output())
