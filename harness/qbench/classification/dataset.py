"""Labelled rows, as the user gave them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from qbench.circuit import Array, Indices
from qbench.errors import InputError
from qbench.hashing import digest

Label: TypeAlias = bool | int | float | str

MAX_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Inputs:
    """Rows without labels: numeric columns, and categorical ones as text."""

    numbers: Array
    """Shape (N, D), of any numeric type."""
    names: Sequence[str]
    """The names of the numeric columns."""
    categories: dict[str, Array] = field(default_factory=dict)
    """Text of shape (N,) for each categorical column."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Array | slice) -> Inputs:
        return Inputs(self.numbers[rows], self.names, {name: text[rows] for name, text in self.categories.items()})

    def require_finite(self) -> None:
        if self.numbers.dtype.kind == "f" and not np.isfinite(self.numbers).all():
            row, column = np.argwhere(~np.isfinite(self.numbers))[0]
            raise InputError(f"{self.names[column]!r} is NaN or infinite in row {row + 1}; fill it or drop the row")


def category_text(values: Array) -> Array:
    """One spelling for each category, whether it came from a file or from Python: 3.0 is "3", and "red " is "red"."""
    found, codes = np.unique(np.asarray(values, str), return_inverse=True)
    return np.array([re.sub(r"^(-?\d+)\.0*$", r"\1", " ".join(text.split())) for text in found.tolist()], str)[codes]


@dataclass(frozen=True, eq=False)
class Dataset:
    inputs: Inputs
    labels: Indices
    """Each row's position in `classes`."""
    classes: Sequence[Label]
    """The user's own labels."""
    groups: Indices | None = None
    """Rows with the same number stay on one side of every split."""
    image: tuple[int, int] | None = None
    """Height and width, if the columns are an image's pixels, row by row."""

    @classmethod
    def of(
        cls,
        inputs: Inputs | Array,
        targets: Array,
        classes: Sequence[Label] | None = None,
        groups: Array | None = None,
        image: tuple[int, int] | None = None,
    ) -> Dataset:
        """From each row's own label. `classes` keeps those labels' rows, in that order; left out, all, sorted."""
        if not isinstance(inputs, Inputs):
            inputs = Inputs(np.asarray(inputs), [f"x{k}" for k in range(np.shape(inputs)[1])])
        if len(inputs) != len(targets):
            raise InputError(f"there are {len(inputs):,} rows but {len(targets):,} labels")
        inputs.require_finite()
        found, codes = np.unique(targets, return_inverse=True)
        kept = found.tolist() if classes is None else list(classes)
        position = {label: k for k, label in enumerate(kept)}
        labels = np.array([position.get(label, -1) for label in found.tolist()], np.int64)[codes]
        numbered = None if groups is None else np.unique(groups, return_inverse=True)[1]
        whole = cls(inputs, labels, kept, numbered, image)
        return whole.take(labels >= 0) if (labels < 0).any() else whole

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> Dataset:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, inputs=self.inputs.take(rows), labels=self.labels[rows], groups=groups)

    @property
    def digest(self) -> str:
        inputs = self.inputs
        return digest(inputs.numbers, *inputs.categories.values(), self.labels, list(self.classes), self.groups)

    def require_learnable(self) -> None:
        """Raise InputError unless there are a few classes, and something to tell them apart by."""
        if len(self.classes) < 2:
            raise InputError(
                f"there is only one class, {self.classes[0]!r}, and a classifier needs two or more; "
                "check `target`, or name more `classes`"
            )
        if len(self.classes) > MAX_CLASSES:
            raise InputError(
                f"the target has {len(self.classes):,} different values, and the limit is {MAX_CLASSES} classes; "
                "check `target`, bin a measured quantity into classes, or choose some with `classes`"
            )
        if not self.inputs.names and not self.inputs.categories:
            raise InputError("no column is left to learn from; check `columns` and `exclude`")
