"""`qbench list` and `qbench describe`."""

import inspect
from typing import Annotated

import typer

from qbench.cli.options import PluginFiles
from qbench.errors import InputError, unknown


def register(app: typer.Typer) -> None:
    app.command("list")(list_components)
    app.command()(describe)


def list_components(
    kind: Annotated[str | None, typer.Argument(help="A kind of component, or suites.")] = None,
    plugins: PluginFiles = None,
) -> None:
    """List components and bundled suites."""
    from rich.table import Table

    from qbench.cli.console import output
    from qbench.registry import PLURALS, Registry
    from qbench.suite.read import bundled_suites, read_toml

    plurals, registry = PLURALS | {"suite": "suites"}, Registry(plugins or ())
    chosen = [one for one, many in plurals.items() if kind in (None, one, many)]
    if not chosen:
        raise InputError(unknown("kind", kind, plurals.values()))
    table = Table(box=None, show_header=False)
    table.add_column(no_wrap=True)
    for one in chosen:
        if one == "suite":
            texts = {name: read_toml(path).get("description", "") for name, path in bundled_suites().items()}
        else:
            texts = {name: inspect.getdoc(cls) or "" for name, cls in registry.classes(one).items()}
        table.add_row(plurals[one], style="bold")
        for name in sorted(texts):
            table.add_row(f"  {name}", texts[name].partition("\n")[0])
    output().print(table)


def describe(name: str, plugins: PluginFiles = None) -> None:
    """Show a component's options and defaults."""
    from rich.table import Table

    from qbench.cli.console import output
    from qbench.registry import KINDS, Registry

    registry, console = Registry(plugins or ()), output()
    found = [registry.classes(kind)[name] for kind in KINDS if name in registry.classes(kind)]
    if not found:
        raise InputError(unknown("component", name, [n for kind in KINDS for n in registry.classes(kind)]))
    for cls in found:
        console.print(f"{cls.name} ({cls.kind})\n\n{inspect.getdoc(cls)}\n")
        table = Table("option", "default", "meaning", box=None)
        for option, field in cls.model_fields.items():
            table.add_row(option, "required" if field.is_required() else repr(field.default), field.description or "")
        console.print(table)
