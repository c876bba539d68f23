"""`qbench check`."""

from typing import Annotated

import typer

from qbench.cli.options import PluginFiles
from qbench.errors import InputError

_MARKS = {True: ("ok", "green"), False: ("FAILED", "bold red"), None: ("skipped", "dim")}


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    name: Annotated[str, typer.Argument(help="A component, or KIND:NAME where kinds share a name.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="OPTION=VALUE", help="Check it with this option.")
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Run the conformance checks for a component. Exit status 1 if one fails."""
    from rich.table import Column, Table
    from rich.text import Text

    from qbench import testing
    from qbench.console import output
    from qbench.registry import Registry
    from qbench.suite.overrides import parse_value

    options = {}
    for setting in settings or ():
        option, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: expected OPTION=VALUE, such as shots=100")
        options[option.strip()] = parse_value(text.strip())
    registry, console, failed = Registry(plugins or ()), output(), False
    for cls in registry.named(name):
        outcomes = testing.check(cls, registry, **options)
        columns = (Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold"))
        table = Table(*columns, box=None, show_header=False, pad_edge=False)
        for outcome in outcomes:
            table.add_row(
                Text(*_MARKS[outcome.passed]), outcome.check, outcome.detail if outcome.passed is None else ""
            )
        faults = [outcome for outcome in outcomes if outcome.passed is False]
        console.print(table)
        for detail in dict.fromkeys(fault.detail for fault in faults):
            checks = ", ".join(fault.check for fault in faults if fault.detail == detail)
            console.print(f"\n{checks}: {detail}", soft_wrap=True)
        verdict = f"fails {len(faults)} of {len(outcomes)} checks" if faults else "conforms"
        console.print(f"\nThe {cls.kind} {cls.name} {verdict}.")
        failed |= bool(faults)
    raise typer.Exit(int(failed))
