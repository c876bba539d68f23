"""`qbench run`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from qbench.cli.options import Overrides, PluginFiles, SuiteArgument


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    suite: SuiteArgument,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder; a new one under results/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Run only what --out lacks, or what failed.")] = False,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Worker processes; 0 runs trials in this process.")
    ] = None,
    overrides: Overrides = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Agree to run on a paid backend.")] = False,
    rerun_paid: Annotated[bool, typer.Option("--rerun-paid", help="Let --resume pay for a trial again.")] = False,
    plugins: PluginFiles = None,
) -> None:
    """Run a suite, print the comparison and write a report."""
    from qbench.cli.console import messages, output
    from qbench.registry import Registry
    from qbench.report.analysis import publish
    from qbench.runner.run import RunOptions, run_plan
    from qbench.suite.load import load_suite
    from qbench.suite.plan import make_plan

    registry, console = Registry(plugins or ()), messages()
    plan = make_plan(load_suite(suite, registry, overrides or ()), registry)

    def confirm(text: str) -> bool:
        console.print(text)
        return yes or (sys.stdin.isatty() and typer.confirm("Go ahead?", err=True))

    results = run_plan(plan, registry, RunOptions(out, jobs, resume, cluster, rerun_paid, confirm, True))
    statuses = Counter(row["status"] for row in results.rows())
    publish(results, plan.analyzers, output())
    console.print(", ".join(f"{count} {status}" for status, count in statuses.items()) + f": {results.folder}")
    raise typer.Exit(int(bool(statuses["failed"] or statuses["timeout"])))
