"""Objectives that the user writes out or brings in a file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qbench import InputError
from qbench.interfaces import InputFile
from qbench.optimisation import CostInstance, CostProblem, CostTask
from qbench_plugins.problems._programs import with_weight
from qbench_plugins.problems._terms import (
    Constant,
    Terms,
    Variables,
    instance_of,
    labels_of,
    named_terms,
    polynomial_of,
)

QuboFormat = Literal["biqmac", "mqlib", "qbsolv", "qoblib", "lp", "mtx", "matrix", "terms"]


class Qubo(CostProblem):
    """A polynomial in 0/1 variables, of any order: written out, or from a QUBO or LP file."""

    name = "qubo"
    examples = [{"terms": [["x", 1], ["y", -2], ["x", "y", "z", 3]]}]

    terms: Terms | None = None
    """Each is its variables and then its coefficient: ["x", "y", 2] is 2xy. Repeats add up."""
    file: InputFile | None = None
    """A QUBO or LP file, a folder or a glob; each file is an instance."""
    format: QuboFormat | None = None
    """The layout of `file`, where its content does not settle it."""
    sense: Literal["min", "max"] | None = None
    """Left out, the file format's own, or else `min`."""
    variables: Variables | None = None
    """Their number, or all their names: this keeps variables that no term has."""
    constant: Constant = 0.0
    """Added to the objective."""
    hamming_weight: int | None = Field(None, ge=0)
    """A constraint: exactly this many variables are 1."""
    penalty: Constant | None = Field(None, ge=0)
    """The weight of the constraints in H; left out, one that keeps the lowest energy feasible."""

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.terms is None) == (self.file is None):
            raise ValueError("give either terms or file")
        if self.format and not self.file:
            raise ValueError("format describes a file, and there is none")
        if self.variables is not None and self.file:
            raise ValueError("a file has its own variables; leave out variables")
        return self

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        for name, task in self._tasks():
            task = replace(with_weight(task, self.hamming_weight), objective=task.objective + self.constant)
            yield instance_of(name, task if task.violation is None else replace(task, penalty=self.penalty))

    def _tasks(self) -> Iterator[tuple[str, CostTask]]:
        if self.file:
            from qbench_plugins.problems._files.qubos import read_qubos

            yield from read_qubos(self.file, self.format, self.sense)
        else:
            terms = named_terms(self.terms or ())
            labels = labels_of(terms, self.variables)
            yield f"qubo-{len(labels)}", CostTask(polynomial_of(terms, labels), self.sense or "min", labels=labels)


class Ising(CostProblem):
    """A polynomial in spins, of any order. Bit 0 is the spin +1."""

    name = "ising"
    examples = [{"terms": [[0, 1, 1.0], [1, 2, -0.5], [0, 0.25]]}]

    terms: Terms
    """Each is its spins and then its coefficient: [0, 1, 0.5] is a coupling, and [0, -1] a field. Repeats add up."""
    sense: Literal["min", "max"] = "min"
    """Whether the lowest or the highest value is sought."""
    variables: Variables | None = None
    """Their number, or all their names: this keeps spins that no term has."""
    constant: Constant = 0.0
    """Added to the objective."""

    def cost_instances(self, rng: np.random.Generator) -> Iterator[CostInstance]:
        terms = named_terms(self.terms)
        for number, (names, coefficient) in enumerate(terms, 1):
            if len(set(names)) < len(names):
                raise InputError(f"term {number} repeats a spin, whose square is 1; a field is [SPIN, {coefficient:g}]")
        labels = labels_of(terms, self.variables)
        objective = polynomial_of(terms, labels, spins=True) + self.constant
        yield instance_of(f"ising-{len(labels)}", CostTask(objective, self.sense, labels=labels))
