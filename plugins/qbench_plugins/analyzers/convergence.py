"""How the score grows with what training spends."""

from collections.abc import Iterator

import numpy as np

from qbench.circuit import Array
from qbench.interfaces import Analyzer, Energy, Output, Trained
from qbench.optimisation import CostTask
from qbench.results import Results
from qbench_plugins.analyzers._classifiers import classifies
from qbench_plugins.analyzers._planned import Planned, distinct

COSTS = ("evaluations", "shots", "seconds")
SCORES = ("gain_over_random", "energy", "accuracy", "loss")


class Convergence(Analyzer):
    """The score that each method would have had if stopped early, against evaluations, shots and seconds.

    Checkpoints are scored afresh after each trial, off its clock, so a lucky noisy value never counts as progress.
    """

    name = "convergence"

    @classmethod
    def suits(cls, planned: Planned) -> bool:
        # Classifiers have analyzer `learning`.
        return distinct([row for row in planned if not classifies([row])], "optimizer.title") > 1

    def record(self, trained: Trained) -> dict[str, Array]:
        """A row for each checkpoint but the last, which is the trial's own result: its COSTS, then its SCORES."""
        earlier = trained.checkpoints[:-1]
        if not earlier:
            return {"convergence": np.empty((0, len(COSTS + SCORES)))}
        thetas, which = np.unique([point.theta for point in earlier], axis=0, return_inverse=True)
        costs = [(point.evaluations, point.shots, point.seconds) for point in earlier]
        return {"convergence": np.hstack([costs, _scores(trained, thetas)[which]])}

    def analyze(self, results: Results) -> Iterator[Output]:
        from qbench_plugins.analyzers._convergence import describe

        return describe(results)


def _scores(trained: Trained, thetas: Array) -> Array:
    task, readout = trained.instance.task, trained.model.readout
    if not (isinstance(task, CostTask) and task.violation is None and isinstance(readout, Energy)):
        return np.array([list(map(trained.score(theta).scalars.get, SCORES)) for theta in thetas], float)
    # Without constraints the gain follows from the energy: one batch of expectations, not a distribution each.
    scores = np.full((len(thetas), len(SCORES)), np.nan)
    scores[:, 1] = energies = trained.program.expectations(thetas)[:, 0, 0] * readout.scale
    optimum, guess = trained.reference["optimum"], trained.reference["random_value"]
    if None not in (optimum, guess) and abs(optimum - guess) > task.tolerance:
        scores[:, 0] = (task.objective.constant + task.sign * energies - guess) / (optimum - guess)
    return scores
