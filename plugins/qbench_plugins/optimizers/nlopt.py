"""Derivative-free optimizers from NLopt, whose steps cost microseconds where SciPy's cost half a millisecond."""

from contextlib import suppress
from importlib import import_module

import numpy as np
from pydantic import Field

from qbench.circuit import Array
from qbench.interfaces import Objective, Optimizer


class Cobyla(Optimizer):
    """COBYLA: linear models in a trust region (NLopt)."""

    name = "cobyla"

    step: float = Field(0.25, gt=0)
    """The first step, in radians."""
    tolerance: float = Field(1e-6, gt=0)
    """Stop when steps are this small."""

    def warm_up(self) -> None:
        import_module("nlopt")

    def minimize(self, objective: Objective, start: Array, rng: np.random.Generator) -> Array:
        import nlopt

        solver = nlopt.opt(nlopt.LN_COBYLA, objective.size)
        solver.set_min_objective(lambda theta, _: objective(theta))
        solver.set_initial_step(self.step)
        solver.set_xtol_abs(self.tolerance)
        solver.set_maxeval(0 if objective.limited else 500 * objective.size)
        with suppress(nlopt.RoundoffLimited):
            return np.asarray(solver.optimize(start))
        return start
