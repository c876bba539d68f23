"""`qbench list` and `qbench describe`."""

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
    from rich.table import Column, Table

    from qbench.authoring.catalogue import summary
    from qbench.console import output
    from qbench.registry import PLURALS, Registry
    from qbench.suite.read import bundled_suites, read_toml

    plurals, registry = PLURALS | {"suite": "suites"}, Registry(plugins or ())
    chosen = [one for one, many in plurals.items() if kind is None or kind.lower() in (one, many)]
    if not chosen:
        raise InputError(unknown("kind", kind, plurals.values()))
    table = Table(Column(no_wrap=True), Column(overflow="fold"), box=None, show_header=False, pad_edge=False)
    for one in chosen:
        if one == "suite":
            texts = {name: read_toml(path).get("description", "") for name, path in bundled_suites().items()}
        else:
            texts = {name: summary(cls) for name, cls in registry.classes(one).items()}
        if table.rows:
            table.add_row()
        table.add_row(plurals[one], style="bold")
        for name in sorted(texts):
            table.add_row(f"  {name}", texts[name])
    output().print(table)


def describe(
    name: Annotated[
        str | None, typer.Argument(help="A component, KIND:NAME where kinds share a name, or suite:NAME.")
    ] = None,
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="As a reference page; of every component, without a name.")
    ] = False,
    plugins: PluginFiles = None,
) -> None:
    """Show a component's options and defaults, or a bundled suite's text."""
    from rich.padding import Padding
    from rich.text import Text

    from qbench.authoring import catalogue
    from qbench.console import output
    from qbench.registry import Registry
    from qbench.suite.read import bundled_suites, locate

    registry, console = Registry(plugins or ()), output()
    everything = registry.everything()
    if as_markdown:
        print(catalogue.markdown(registry.named(name) if name else everything), end="")
        return
    if name is None:
        raise InputError("name a component; `qbench list` shows them")
    if name.startswith("suite:") or name in bundled_suites().keys() - {cls.name for cls in everything}:
        print(locate(name.removeprefix("suite:")).read_text("utf-8"), end="")
        return
    for cls in registry.named(name):
        console.print(Text.assemble((cls.name, "bold"), f" ({cls.kind}, from {registry.origins[cls]})"), soft_wrap=True)
        for paragraph in filter(None, catalogue.description(cls).split("\n\n")):
            console.print("\n" + " ".join(paragraph.split()))
        console.print(f"\n{catalogue.example_entry(cls)}\n", soft_wrap=True)
        for option in catalogue.options_of(cls):
            default = {"": "", "required": " (required)"}.get(option.default, f" (default {option.default})")
            console.print(Text.assemble((option.name, "bold"), f": {option.values}{default}"))
            if option.meaning:
                console.print(Padding.indent(option.meaning, 4))
