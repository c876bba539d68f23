"""A finished trial while its backend is still open: what scoring and analyzers work from, off the clock."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from qbench.circuit import Array
from qbench.interfaces.ansatz import Model
from qbench.interfaces.backend import Program
from qbench.interfaces.evaluator import Evaluator
from qbench.interfaces.problem import Instance, Score


class Checkpoint(NamedTuple):
    """The point that would have been scored, had training stopped after spending this much."""

    evaluations: float
    shots: int
    seconds: float
    theta: Array


@dataclass
class Trained:
    instance: Instance
    reference: Mapping[str, Any]
    model: Model
    evaluator: Evaluator
    theta: Array
    rng: np.random.Generator
    """For draws that scoring makes itself, such as final shots from exact probabilities."""
    start: Array
    checkpoints: Sequence[Checkpoint] = ()
    """At geometrically spaced costs, from the start to the final point."""
    epochs: Sequence[Checkpoint] = ()
    """After each epoch, if the optimizer has epochs."""

    @property
    def program(self) -> Program:
        return self.evaluator.program

    def score(self, theta: Array | None = None) -> Score:
        """Score the trained point, or another."""
        return self.instance.score(self if theta is None else replace(self, theta=theta), self.reference)

    def losses(self, thetas: Array) -> Array:
        """The training loss at each of `thetas` (B, P), uncharged."""
        return self.model.readout.losses(self.evaluator, thetas, self.model.rows, None)
