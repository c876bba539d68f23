"""Read-outs that turn expectations into a score for each class, and into a loss."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from qbench.circuit import Array, Indices, PauliSum
from qbench.interfaces import Readout


class ClassReadout(Readout):
    """Implement `scores` and `loss_and_slope`; the rows of a call have the labels `self.labels_of(batch)`."""

    labels: Indices

    @abstractmethod
    def scores(self, values: Array) -> Array:
        """From expectations (R, K) to scores (R, classes). The highest is the prediction."""

    def labelled(self, labels: Indices) -> Self:
        """This read-out for rows with those labels."""
        other = copy(self)
        other.labels = np.ascontiguousarray(labels, np.int64)
        return other

    def labels_of(self, batch: Indices | None) -> Indices:
        return self.labels if batch is None else self.labels[batch]

    def loss(self, values: Array, batch: Indices | None) -> Array:
        return np.array([self.loss_and_slope(point, batch)[0] for point in values])


class _Compiled(ClassReadout):
    kernel: ClassVar[str]

    def __init__(self, observables: Sequence[PauliSum], table: ArrayLike) -> None:
        self.observables, self.table = observables, np.ascontiguousarray(table, float)
        if self.table.shape[1:] != (len(observables) + 1,):
            raise ValueError(f"the table needs a column for each observable and a constant, got {self.table.shape}")

    def labelled(self, labels: Indices) -> Self:
        if len(labels) and not 0 <= labels.min() <= labels.max() < len(self.table):
            raise ValueError(f"this read-out has {len(self.table)} classes, but a label is {labels.max()}")
        return super().labelled(labels)

    def loss_and_slope(self, values: Array, batch: Indices | None) -> tuple[float, Array]:
        labels = self.labels if batch is None else self.labels[batch]
        if values.shape != (len(labels), len(self.observables)):  # the kernels check no bounds
            raise ValueError(f"expected values of shape {len(labels), len(self.observables)}, got {values.shape}")
        return load_kernels()[self.kernel](np.ascontiguousarray(values, np.float64), labels, self.table)

    def _by_class(self, values: Array) -> Array:
        return np.einsum("rk,ck->rc", values, self.table[:, :-1]) + self.table[:, -1]


class SquaredError(_Compiled):
    """Row c of `table`, times (expectations, 1), is the error if the class is c. The smallest error wins."""

    kernel = "squared_error"

    def scores(self, values: Array) -> Array:
        return 1 - np.abs(self._by_class(values))


class CrossEntropy(_Compiled):
    """Row c of `table`, times (expectations, 1), is the chance of class c, up to a common factor."""

    kernel = "cross_entropy"

    def scores(self, values: Array) -> Array:
        chances = np.maximum(self._by_class(values), np.finfo(float).tiny)
        return chances / chances.sum(axis=1, keepdims=True)


class Softmax(_Compiled):
    """Cross-entropy of a softmax over one observable a class, each with values in [-1, 1]."""

    kernel = "softmax_cross_entropy"

    def __init__(self, observables: Sequence[PauliSum]) -> None:
        if any(abs(o.diagonal.constant) + sum(abs(c) for *_, c in o.terms()) > 2 for o in observables):
            raise ValueError("Softmax needs observables whose coefficients' sizes add up to at most 2")
        super().__init__(observables, np.eye(len(observables), len(observables) + 1))

    def scores(self, values: Array) -> Array:
        powers = np.exp(values)
        return powers / powers.sum(axis=1, keepdims=True)


@cache
def load_kernels() -> dict[str, Callable[..., Any]]:
    """Import Numba and compile the losses, or read them from its cache."""
    from qbench.classification import _kernels

    return vars(_kernels)
