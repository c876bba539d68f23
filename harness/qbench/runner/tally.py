"""Counting what scoring runs on a backend of its own."""

from typing import Any

from qbench.circuit import Array, Bits
from qbench.interfaces import Program


class Tally(Program):
    """Passes calls on, and keeps `score_circuits` and `score_shots` in a row."""

    def __init__(self, inner: Program, row: dict[str, Any]) -> None:
        self.inner, self._row = inner, row
        self.shots, self.settings, self.mitigated = inner.shots, inner.settings, inner.mitigated
        row |= {"score_circuits": 0, "score_shots": 0}

    def expectations(self, thetas: Array, rows: Array | None = None) -> Array:
        return self._count(self.inner.expectations(thetas, rows), self.settings, self.shots or 0)

    def sample(self, thetas: Array, rows: Array | None, shots: int) -> Bits:
        return self._count(self.inner.sample(thetas, rows, shots), 1, shots)

    def probabilities(self, thetas: Array, rows: Array | None = None) -> Array:
        return self._count(self.inner.probabilities(thetas, rows), 1, 0)

    def _count(self, result: Array, settings: int, shots: int) -> Array:
        circuits = result.shape[0] * result.shape[1] * settings
        self._row["score_circuits"] += circuits
        self._row["score_shots"] += circuits * shots
        return result
