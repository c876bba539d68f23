"""Checks for ansatze and baselines, each on an instance that the solver accepts."""

from typing import Any

import numpy as np

from qbench.circuit import Array
from qbench.errors import Unsupported
from qbench.interfaces import Ansatz, Answer, Baseline, Context, Instance, Model, Objective, Preparation, Trained
from qbench.interfaces.evaluator import Evaluator
from qbench.testing.faults import require, require_close, require_repeatable
from qbench.testing.samples import engine


def circuit(ansatz: Ansatz, instance: Instance) -> None:
    model = _build(ansatz, instance)
    size, start, width = model.circuit.parameters, np.asarray(model.start), ansatz.width(instance.task)
    require(start.ndim <= 2 and start.shape[-1:] == (size,), f"{size} parameters have a start of shape {start.shape}")
    require(np.isfinite(start).all(), "the start is not finite")
    require(width in (None, model.circuit.qubits), f"`width` says {width} qubits, and it has {model.circuit.qubits}")
    if model.smaller:
        lifted = model.smaller.lift(_first_start(_build(model.smaller.ansatz, instance)))
        require(np.shape(lifted) == (size,), f"`lift` must give {size} parameters, got shape {np.shape(lifted)}")


def gradients(ansatz: Ansatz, instance: Instance) -> None:
    model = _build(ansatz, instance)
    if not model.circuit.parameters:
        raise Unsupported("it has no parameters")
    theta, direction = np.random.default_rng(0).uniform(0.2, 1, (2, model.circuit.parameters))
    with Objective(model, _evaluator(model)) as loss:
        value, gradient = loss.value_and_grad(theta)
        ahead, behind = loss.batch([theta + 1e-6 * direction, theta - 1e-6 * direction])
        require_close("the loss beside the gradient", value, loss(theta), 1e-8)
    slope = (ahead - behind) / 2e-6
    require_close("the loss's slope", gradient @ direction, slope, 1e-4 * (1 + abs(slope)))


def scoring(ansatz: Ansatz, instance: Instance) -> None:
    """A lower loss must on the whole be a lower energy."""
    model, rng = _build(ansatz, instance), np.random.default_rng(0)
    start, thetas = _first_start(model), rng.uniform(-1, 1, (12, model.circuit.parameters))
    with _evaluator(model) as evaluator:
        trained = Trained(instance, instance.reference(), model, evaluator, start, rng, start)
        if trained.score().scalars.get("energy") is None:
            return
        energies, losses = [trained.score(theta).scalars["energy"] for theta in thetas], trained.losses(thetas)
    require(np.cov(losses, energies)[0, 1] > -1e-12, "wrong sign: the loss falls as the energy rises")


def seeding(solver: Ansatz | Baseline, instance: Instance) -> None:
    def design(rng: np.random.Generator) -> Any:
        assert isinstance(solver, Ansatz)
        model = solver.build(instance.task, Preparation(rng))
        return model.start, [tuple(gate) for gate in model.circuit.gates], model.rows, model.draw_start(rng)

    if isinstance(solver, Ansatz):
        require_repeatable("circuits or starts", design, "`preparation.rng`")
    else:
        require_repeatable("answers", lambda rng: _solve(solver, instance, rng))


def answer(baseline: Baseline, instance: Instance) -> None:
    """Guessing passes: over several seeds, only a solver that seeks the worst string falls so far below it."""
    gains: list[Any] = []
    for seed in range(8):
        gains.append(_solve(baseline, instance, np.random.default_rng(seed))[0].get("gain_over_random"))
        if gains[-1] is None:
            return
    fault = f"wrong sign: on {instance.name} it does far worse than guessing; minimise `task.hamiltonian`"
    require(np.mean(gains) > -0.5, fault)


ANSATZ_CHECKS = [circuit, gradients, scoring, seeding]
BASELINE_CHECKS = [answer, seeding]


def _build(ansatz: Ansatz, instance: Instance) -> Model:
    model = ansatz.build(instance.task, Preparation(np.random.default_rng(0)))
    require(isinstance(model, Model), f"`build` must return a Model, got {type(model).__name__}")
    return model


def _first_start(model: Model) -> Array:
    return np.atleast_2d(np.asarray(model.start, float))[0]


def _evaluator(model: Model) -> Evaluator:
    return Evaluator(engine(), model.circuit, model.readout.observables, Context(np.random.default_rng(0)))


def _solve(baseline: Baseline, instance: Instance, rng: np.random.Generator) -> tuple[dict[str, Any], dict[str, Array]]:
    found = baseline.solve(instance.task, rng)
    require(isinstance(found, Answer), f"`solve` must return an Answer, got {type(found).__name__}")
    score = instance.score_answer(found, instance.reference())
    return score.scalars, score.arrays
