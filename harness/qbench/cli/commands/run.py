"""`qbench run`."""

import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from qbench.cli.options import Overrides, PluginFiles, SuiteArgument


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    suite: SuiteArgument,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder; a new one under results/.")] = None,
    overrides: Overrides = None,
    yes: Annotated[bool, typer.Option("--yes", help="Agree to run on a paid backend.")] = False,
    plugins: PluginFiles = None,
) -> None:
    """Run a suite, print the comparison and write a report."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    from qbench.cli.console import messages, output
    from qbench.registry import Registry
    from qbench.report.analysis import publish
    from qbench.runner.run import RunOptions, run_plan
    from qbench.suite.load import load_suite
    from qbench.suite.plan import make_plan

    registry, console = Registry(plugins or ()), messages()
    plan = make_plan(load_suite(suite, registry, overrides or ()), registry)
    statuses: Counter[str] = Counter()

    def confirm(text: str) -> bool:
        console.print(text)
        return yes or (sys.stdin.isatty() and typer.confirm("Go ahead?", err=True))

    with Progress(
        BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn(), console=console
    ) as bar:
        task = bar.add_task("", total=len(plan.trials))

        def progress(row: Mapping[str, Any]) -> None:
            statuses[row["status"]] += 1
            bar.advance(task)

        results = run_plan(plan, registry, RunOptions(out, confirm, progress))
    publish(results, plan.analyzers, output())
    console.print(", ".join(f"{count} {status}" for status, count in statuses.items()) + f": {results.folder}")
    raise typer.Exit(int(bool(statuses["failed"] or statuses["timeout"])))
