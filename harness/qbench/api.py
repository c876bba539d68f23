"""qbench from Python."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from qbench.errors import InputError, Unsupported
from qbench.hashing import digest, stream
from qbench.interfaces import Context, Objective, Preparation
from qbench.interfaces.evaluator import Evaluator
from qbench.interfaces.machine import cores
from qbench.registry import Registry
from qbench.results import Results
from qbench.suite.load import SuiteSource, load_suite
from qbench.suite.plan import Plan, generate, make_plan


def plan(suite: SuiteSource, *, plugins: Iterable[str | Path] = (), overrides: Iterable[str] = ()) -> Plan:
    """Check a suite and expand it into trials, without running any."""
    registry = Registry(_several(plugins))
    return make_plan(load_suite(suite, registry, _several(overrides)), registry)


def run(
    suite: SuiteSource,
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    resume: bool = False,
    cluster: str | None = None,
    plugins: Iterable[str | Path] = (),
    overrides: Iterable[str] = (),
    yes: bool = False,
    rerun_paid: bool = False,
    report: bool = True,
    progress: bool = False,
) -> Results:
    """Run a suite file, a bundled suite by name, or a dict of the same shape.

    The arguments are those of `qbench run`; `jobs=0` runs the trials in this process, where a debugger reaches them.
    A trial that fails raises nothing: its row has the reason.
    """
    from qbench.console import messages
    from qbench.report.analysis import publish
    from qbench.runner.run import Run, RunOptions

    registry = Registry(_several(plugins))
    planned = make_plan(load_suite(suite, registry, _several(overrides)), registry)
    folder = None if out is None else Path(out)
    console = messages() if progress else None
    options = RunOptions(folder, jobs, resume, cluster, rerun_paid, lambda text: yes, console, report)
    running = Run(planned, registry, options)
    try:
        results = running.run()
    except (KeyboardInterrupt, OSError) as error:
        if running.folder:
            error.add_note(f"To continue, pass out={str(running.folder)!r}, resume=True")
        raise
    if report:
        publish(results, planned.analyzers, None)
    return results


def load(folder: str | Path) -> Results:
    """Open a run folder."""
    return Results.open(folder)


def objective(
    problem: Any, ansatz: Any, backend: Any = "statevector", *, seed: int = 0, plugins: Iterable[str | Path] = ()
) -> Objective:
    """The loss that an optimizer sees, with no budget. Each argument is a name, a dict with `use`, or a component."""
    registry = Registry(_several(plugins))
    problem, ansatz, backend = map(registry.create, ("problem", "ansatz", "backend"), (problem, ansatz, backend))
    for component in (problem, ansatz, backend):
        component.check()
    if backend.paid:
        raise InputError("a paid backend runs only in a suite, where it has a budget and a journal")
    for component in (problem, ansatz, backend):
        component.warm_up()
    instance = next(generate(problem))
    task = instance.for_seed(stream("split", seed, instance.stream_key)).task
    try:
        ansatz.accept(task)
        backend.accept_width(ansatz.width(task) or 1)
        model = ansatz.build(task, Preparation(stream("start", seed, instance.stream_key, digest(ansatz.identity()))))
        backend.accept_width(model.circuit.qubits)
        backend.footprint(model.circuit, model.readout.observables, False)
    except Unsupported as error:
        raise InputError(str(error)) from None
    context = Context(stream("shots", seed, instance.stream_key), cores())
    with threadpool_limits(1, "blas"):  # or its threads would spin on, through the first evaluations
        return Objective(model, Evaluator(backend, model.circuit, model.readout.observables, context))


def _several(values: Any) -> Iterable[Any]:
    """One string is one value, and not its letters."""
    return [values] if isinstance(values, str | Path) else values
