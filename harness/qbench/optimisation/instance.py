"""An optimisation instance, and how trained circuits and baselines are scored on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qbench.circuit import text_of
from qbench.errors import Unsupported
from qbench.hashing import digest
from qbench.interfaces import Answer, Energy, Instance, Score, Trained
from qbench.optimisation.outcomes import FINAL_SHOTS, Outcomes, from_probabilities, from_samples
from qbench.optimisation.reference import find_reference
from qbench.optimisation.task import CostTask

# Chances that agree this closely differ only by a backend's rounding.
_TIE = {"double": 1e-9, "single": 1e-4}


@dataclass(eq=False)
class CostInstance(Instance):
    name: str
    task: CostTask
    nonnegative: bool = False
    """Whether the objective cannot be negative; a maximised one then has an approximation ratio."""
    optimum: float | None = None
    """The optimum as the user gave it."""

    @cached_property
    def digest(self) -> str:
        task = self.task
        constraints = None if task.violation is None else [task.violation.digest, task.penalty]
        return digest(task.objective.digest, task.sense, constraints, task.hamming_weight)

    def reference(self) -> dict[str, Any]:
        return find_reference(self.task, self.optimum)

    def describe(self) -> dict[str, Any]:
        labels = self.task.labels
        return {
            "variables": self.task.size,
            "sense": self.task.sense,
            "labels": None if labels is None else list(labels),
        }

    def score(self, trained: Trained, reference: Mapping[str, Any]) -> Score:
        program, readout = trained.program, trained.model.readout
        outcomes = self._outcomes(trained, reference["optimum"])
        score = self._summarise(outcomes, reference) if outcomes else Score(dict(reference))
        sampled_an_exact_backend = outcomes is None or (program.shots is None and not outcomes.exact)
        if isinstance(readout, Energy) and (sampled_an_exact_backend or program.mitigated):
            energy = program.energy(trained.theta) * readout.scale
            score.scalars["energy"] = energy
            if self.task.violation is None:
                score.scalars |= self._ratios(self.task.objective.constant + self.task.sign * energy, reference)
        if "start_bits" in trained.model.arrays:
            score.scalars["start_value"] = float(self.task.objective.values(trained.model.arrays["start_bits"]))
        return score

    def score_answer(self, answer: Answer, reference: Mapping[str, Any]) -> Score:
        samples = np.atleast_2d(np.asarray(answer.solution, np.uint8))
        if samples.shape[1:] != (self.task.size,) or not len(samples) or samples.max() > 1:
            raise ValueError(f"a baseline must return 0/1 strings of shape (S, {self.task.size}), got {samples.shape}")
        outcomes = from_samples(self.task, samples, reference["optimum"])
        outcomes.shots = samples
        return self._summarise(outcomes, reference)

    def extra_scalars(self, outcomes: Outcomes) -> dict[str, Any]:
        """For subclasses: more fields for the row."""
        return {}

    def _outcomes(self, trained: Trained, optimum: float | None) -> Outcomes | None:
        program, point = trained.program, trained.theta[None]
        if program.shots is None:
            try:
                probabilities = program.probabilities(point)[0, 0]
            except Unsupported:
                pass
            else:
                tie = _TIE[trained.evaluator.backend.precision]
                return from_probabilities(self.task, probabilities, optimum, trained.rng, tie)
        try:
            samples = program.sample(point, None, max(FINAL_SHOTS, program.shots or 0))[0, 0]
        except Unsupported:
            return None
        return from_samples(self.task, samples, optimum)

    def _summarise(self, outcomes: Outcomes, reference: Mapping[str, Any]) -> Score:
        task, top = self.task, outcomes.likeliest[0]
        values = task.objective.values(outcomes.shots)[task.feasible(outcomes.shots)]
        expected: float | None = outcomes.feasible_sum
        if task.violation is not None:  # an infeasible string is worth a feasible guess: no gain
            guess = reference["random_value"]
            expected = None if guess is None else outcomes.feasible_sum + (1 - outcomes.feasible) * guess
        scalars = {
            **reference,
            **self._ratios(expected, reference),
            "energy": outcomes.energy + 0.0,
            "p_optimal": outcomes.optimal,
            "p_feasible": None if task.violation is None else min(1.0, outcomes.feasible),
            "top_bits": text_of(top),
            "top_value": float(task.objective.values(top)) if task.feasible(top) else None,
            "best_value": float(values[np.argmin(task.sign * values)]) if len(values) else None,
            **self.extra_scalars(outcomes),
        }
        return Score(
            scalars, {"likeliest_bits": np.packbits(outcomes.likeliest, axis=1), "likeliest_chances": outcomes.chances}
        )

    def _ratios(self, expected: float | None, reference: Mapping[str, Any]) -> dict[str, float | None]:
        optimum, guess, task = reference["optimum"], reference["random_value"], self.task
        ratio = gain = None
        if expected is not None and optimum is not None and task.objective.orders:
            if self.nonnegative and task.sense == "max" and optimum > 0:
                ratio = expected / optimum
            if guess is not None and abs(optimum - guess) > task.tolerance:
                gain = (expected - guess) / (optimum - guess)
        return {"expected_value": expected, "approximation_ratio": ratio, "gain_over_random": gain}
