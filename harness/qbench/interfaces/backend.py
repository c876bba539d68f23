"""A backend compiles a circuit and its observables into a program, which does the repeated work."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from pydantic import Field

from qbench.circuit import Array, Bits, Circuit, PauliSum
from qbench.errors import InputError, Unsupported
from qbench.interfaces.component import Component, Nested

Pullback = Callable[[Array], Array]

MAX_SHOTS = 10_000_000


class Journal(Protocol):
    """One trial's durable notes, which outlive a crash, so that a paid request is never sent twice."""

    @property
    def rerun(self) -> bool:
        """Whether the user allows a request that failed or was cancelled to be sent again (`--rerun-paid`)."""

    @property
    def shared(self) -> Journal:
        """Notes that all the run's trials see, such as the device that was chosen."""

    def section(self) -> Journal:
        """Notes for one program. A trial may compile several; the n-th call gives the same ones in every attempt."""

    def get(self, key: str) -> Any:
        """The JSON data under `key`, or None."""

    def put(self, key: str, value: Any) -> None:
        """Keep JSON data; it is on disk when this returns."""


@dataclass
class Context:
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    """The only source of shot noise."""
    threads: int = 1
    journal: Journal | None = None
    """Present for a paid backend."""
    report: dict[str, Any] = field(default_factory=dict)
    """Fields for the trial's row, such as `queue_s`."""

    def seed(self) -> int:
        """A fresh seed for one call into an SDK; reusing one would repeat its shot noise."""
        return int(self.rng.integers(2**62))

    def add(self, name: str, amount: float) -> None:
        self.report[name] = self.report.get(name, 0) + amount


@dataclass(frozen=True)
class Footprint:
    """What `qbench plan` shows for one trial."""

    memory: int
    note: str = ""


class Program(ABC):
    """`thetas` has shape (B, P); `rows` has shape (R, F), or is None for a circuit without data (then R is 1).

    Only `expectations` is required. The other methods raise Unsupported where a backend cannot give them.
    """

    shots: int | None = None
    """Shots in each circuit run; None if values are exact."""
    settings: int = 1
    """Circuits run for one parameter set and row."""
    mitigated: bool = False
    """Whether `expectations` corrects errors that `sample` shows."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:  # noqa: B027
        """Release memory, sessions and jobs."""

    @abstractmethod
    def expectations(self, thetas: Array, rows: Array | None = None) -> Array:
        """Shape (B, R, K). With shots, every call has fresh noise."""

    def vjp(self, theta: Array, rows: Array | None = None) -> tuple[Array, Pullback]:
        """Expectations (R, K) at one point, and a function from their cotangent (R, K) to the gradient (P,).

        The function is called at most once, before the next call on this program. Without it, the shift rule is used.
        """
        raise Unsupported("this backend has no gradient of its own")

    def sample(self, thetas: Array, rows: Array | None, shots: int) -> Bits:
        """Shape (B, R, shots, qubits), in the order drawn."""
        raise Unsupported("this backend cannot sample")

    def probabilities(self, thetas: Array, rows: Array | None = None) -> Array:
        """Exact chances, of shape (B, R, 2^qubits); qubit i is bit i of the index."""
        raise Unsupported("this backend has no exact probabilities")

    def unshared(self) -> Program | None:
        """This program over `circuit.unshared()`, if that needs no second compilation."""
        return None

    def energy(self, theta: Array) -> float:
        """The first expectation at one point, without data. Override it if there is a quicker way."""
        return float(self.expectations(theta[None])[0, 0, 0])

    def energy_and_gradient(self, theta: Array) -> tuple[float, Array]:
        """Likewise, for a program with one observable."""
        values, pullback = self.vjp(theta)
        return float(values[0, 0]), pullback(np.ones((1, 1)))


class Backend(Component):
    kind: ClassVar[str] = "backend"
    precision: ClassVar[str] = "double"

    shots: int | None = Field(None, ge=1, le=MAX_SHOTS)
    """Shots for each circuit; leave out for exact expectation values."""
    score: Nested[Backend] | None = None
    """Another backend, on which the trained circuit is scored."""

    @abstractmethod
    def compile(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> Program:
        """The time taken is the trial's `compile_s`."""

    @property
    def noisy(self) -> bool:
        """Whether two evaluations of one point differ."""
        return self.shots is not None

    @property
    def ideal(self) -> bool:
        """Whether values are those of the noiseless circuit, shot noise aside; `qbench check` then holds it to them."""
        return True

    @property
    def paid(self) -> bool:
        """Whether running costs money. Such trials need consent, run one at a time and are never repeated unasked."""
        return False

    def job_bound(self, calls: int, circuits: int, shots: int) -> tuple[int, int] | None:
        """The most hardware jobs and shots that so many calls, circuits and shots take; None if it sends no jobs."""
        return None

    def accept_width(self, qubits: int) -> None:
        """Raise InputError if no circuit this wide can run. Called before the circuit is built."""

    def footprint(self, circuit: Circuit, observables: Sequence[PauliSum], gradient: bool) -> Footprint:
        """Peak memory of a trial, scoring included. May raise InputError, or Unsupported to skip the trial."""
        return Footprint(0)

    def require_memory(self, needed: int, what: str, remedy: str = "") -> None:
        """Raise InputError if this machine has less than `needed` bytes."""
        from qbench.interfaces.machine import memory_limit, size_text

        if needed > memory_limit():
            raise InputError(
                f"{what} on {self.name} needs {size_text(needed)} of memory, and this machine has "
                f"{size_text(memory_limit())}. {remedy}".strip()
            )
