"""`qbench plan`."""

import typer

from qbench.cli.options import Overrides, PluginFiles, SuiteArgument


def register(app: typer.Typer) -> None:
    app.command()(plan)


def plan(suite: SuiteArgument, overrides: Overrides = None, plugins: PluginFiles = None) -> None:
    """Check a suite and show what it would run; run nothing."""
    from qbench.cli.plan_table import show_plan
    from qbench.console import messages, output
    from qbench.registry import Registry
    from qbench.suite.load import load_suite
    from qbench.suite.plan import make_plan

    registry = Registry(plugins or ())
    planned = make_plan(load_suite(suite, registry, overrides or ()), registry)
    show_plan(planned, output())
    if planned.faults:
        others = f" (and {len(planned.faults) - 1:,} more)" * (len(planned.faults) > 1)
        messages().print(f"These trials will fail: {planned.faults[0]}{others}")
        raise typer.Exit(1)
