"""Training one ansatz, after the smaller ones that it names, on one budget."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from qbench.circuit import Array
from qbench.interfaces import Ansatz, Backend, BudgetSpent, Checkpoint, Context, Model, Optimizer, Preparation, Task
from qbench.interfaces.evaluator import Evaluator
from qbench.runner.budgeted import BudgetedObjective
from qbench.runner.meter import Meter


@dataclass
class Training:
    """The result of `train`. The evaluator stays open until the caller's stack closes."""

    evaluator: Evaluator
    start: Array
    theta: Array
    checkpoints: list[Checkpoint]
    epochs: list[Checkpoint]
    compile_s: float
    train_s: float


def build_stages(ansatz: Ansatz, task: Task, rng: np.random.Generator) -> list[Model]:
    """The models to train in turn; the ansatz's own is last."""
    models = [ansatz.build(task, Preparation(rng))]
    while stage := models[0].smaller:
        models.insert(0, stage.ansatz.build(task, Preparation(rng)))
    return models


def train(
    models: list[Model],
    optimizer: Optimizer,
    backend: Backend,
    context: Context,
    meter: Meter,
    rng: np.random.Generator,
    stack: ExitStack,
) -> Training:
    """Each stage may spend a share of the remaining budget in proportion to its parameters."""
    sizes = [max(1, model.circuit.parameters) for model in models]
    result: Training | None = None
    compile_s = 0.0
    checkpoints: list[Checkpoint] = []
    epochs: list[Checkpoint] = []
    meter.started = perf_counter()
    for stage, model in enumerate(models):
        starts = np.atleast_2d(np.asarray(model.start, float))
        if result and model.smaller:
            result.evaluator.__exit__(None, None, None)
            starts = model.smaller.lift(result.theta)[None]
            checkpoints, epochs = (_lifted(points, model.smaller.lift) for points in (checkpoints, epochs))
        began = perf_counter()
        evaluator = stack.enter_context(Evaluator(backend, model.circuit, model.readout.observables, context))
        took = perf_counter() - began
        compile_s, meter.started = compile_s + took, meter.started + took

        meter.allow(sizes[stage] / sum(sizes[stage:]))
        objective = BudgetedObjective(model, evaluator, meter, starts[0])
        start, theta = _minimize(optimizer, objective, starts, rng)
        checkpoints += [*objective.checkpoints, objective.checkpoint(theta)]
        epochs += objective.epochs
        result = Training(evaluator, start, theta, checkpoints, epochs, compile_s, meter.seconds)
    assert result is not None
    return result


def _minimize(
    optimizer: Optimizer, objective: BudgetedObjective, starts: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    start = None
    try:
        start = starts[objective.batch(starts).argmin()] if len(starts) > 1 else starts[0]
        theta = np.array(optimizer.run(objective, start.copy(), rng), float) if objective.size else start
    except BudgetSpent:
        theta = objective.incumbent
    if theta.shape != (objective.size,):
        raise ValueError(f"{optimizer.name} must return {objective.size} parameters, got shape {theta.shape}")
    if not np.isfinite(theta).all():
        raise FloatingPointError(f"{optimizer.name} returned parameters that are not finite (NaN or infinity)")
    return theta if start is None else start, theta


def _lifted(checkpoints: list[Checkpoint], lift: Callable[[Array], Array]) -> list[Checkpoint]:
    return [checkpoint._replace(theta=lift(checkpoint.theta)) for checkpoint in checkpoints]
