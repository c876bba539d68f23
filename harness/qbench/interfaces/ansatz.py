"""An ansatz turns a task into a circuit, a read-out and a start."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from qbench.circuit import Array, Circuit
from qbench.errors import InputError
from qbench.interfaces.baseline import Solver
from qbench.interfaces.readout import Readout


@dataclass
class Preparation:
    """What `Ansatz.build` is handed. The stream is the same for every optimizer and backend."""

    rng: np.random.Generator


@dataclass
class Stage:
    """A smaller ansatz to train first, on the same budget, and how its parameters become the start."""

    ansatz: Ansatz
    lift: Callable[[Array], Array]


@dataclass
class Model:
    circuit: Circuit
    readout: Readout
    start: Array
    """Shape (P,); or (C, P), and the best of those candidates is used, at C charged evaluations."""
    rows: Array | None = None
    """Training data as the circuit's features, of shape (R, F)."""
    smaller: Stage | None = None
    random_start: Callable[[np.random.Generator], Array] | None = None
    """Draws a start for a restart; left out, each angle is uniform on [0, 2 pi)."""
    scalars: dict[str, Any] = field(default_factory=dict)
    """Extra fields for the row."""
    arrays: dict[str, Array] = field(default_factory=dict)
    """Stored with the trial, such as fitted preprocessing."""

    def __post_init__(self) -> None:
        if self.rows is not None:  # read-only, so that a backend may keep what it derives from them
            self.rows = np.array(self.rows, float, order="C")
            self.rows.flags.writeable = False

    def draw_start(self, rng: np.random.Generator) -> Array:
        return self.random_start(rng) if self.random_start else rng.uniform(0, 2 * np.pi, self.circuit.parameters)


class Ansatz(Solver):
    kind: ClassVar[str] = "ansatz"

    @abstractmethod
    def build(self, task: Any, preparation: Preparation) -> Model:
        """Build for a task that `accept` has passed. The time taken is the trial's `prepare_s`."""

    def width(self, task: Any) -> int | None:
        """The number of qubits, if known without building: a task that is far too wide is then refused at once."""
        return getattr(task, "size", None)

    def default_optimizer(self, noisy: bool) -> str:
        """The optimizer for a suite that names none."""
        return "spsa" if noisy else "cobyla"

    def given_start(self, values: list[float], size: int) -> Array:
        """An `initial` that is a list of numbers, checked against the number of parameters."""
        if len(values) != size:
            raise InputError(f"initial needs {size} numbers, got {len(values)}")
        return np.array(values, float)
