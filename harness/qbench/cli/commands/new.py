"""`qbench new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from qbench.cli.options import PluginFiles


def register(app: typer.Typer) -> None:
    new = typer.Typer(help="Write a starting point: a suite or a plugin.", no_args_is_help=True, rich_markup_mode=None)
    new.command()(suite)
    new.command()(plugin)
    app.add_typer(new, name="new")


def suite(name: Annotated[Path, typer.Argument(help="NAME.toml is written.")], plugins: PluginFiles = None) -> None:
    """Write a commented suite."""
    from qbench.authoring.scaffold import write_suite

    path = write_suite(name)
    print(f"Wrote {path}. Next:\n  qbench run {shlex.quote(str(path))}")


def plugin(
    name: Annotated[Path, typer.Argument(help="The folder to make, and the component's name.")],
    kind: Annotated[
        str, typer.Option(metavar="KIND", help="problem, ansatz, optimizer, backend, baseline or analyzer.")
    ] = "optimizer",
    plugins: PluginFiles = None,
) -> None:
    """Write a package with an entry point, one working component and its test."""
    from qbench.authoring.scaffold import write_plugin
    from qbench.registry import Registry

    paths = write_plugin(name, kind, Registry(plugins or ()))
    steps = [f"cd {shlex.quote(str(name))}", "pip install -e .", f"qbench check {name.name}", "qbench run suite.toml"]
    print("Wrote", *paths, sep="\n  ")
    print("Next:", *steps, sep="\n  ")
