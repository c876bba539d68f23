"""The engine's program with shots."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qbench.circuit import Array, Bits, Circuit, Measurement, PauliSum
from qbench.interfaces import Context, Program
from qbench_plugins.backends._dense import draw_bits
from qbench_plugins.backends.statevector.program import ExactProgram

_CHANCES_AT_ONCE = 1 << 22


class SampledProgram(Program):
    """An estimate needs no strings: only a multinomial draw over the cost's values, or else over the states."""

    def __init__(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context, shots: int) -> None:
        self.shots, self._rng, self._count = shots, context.rng, len(observables)
        self._measurement = Measurement(circuit, observables)
        self.settings = self._measurement.settings
        self._exact = ExactProgram(self._measurement.circuit, observables, context)
        self._levels = self._exact.lattice()
        self._exact.prepare("chances" if self._levels is None else "levels")

    def __exit__(self, *error: object) -> None:
        self._exact.__exit__(*error)

    def expectations(self, thetas: Array, rows: Array | None = None) -> Array:
        if self._levels is not None:
            return self._estimate(self._exact.run("levels", thetas, rows), self._levels[None])
        size = self.settings * (1 if rows is None else len(rows)) << self._measurement.circuit.qubits
        pieces = []
        for part in np.array_split(thetas, min(len(thetas), 1 + len(thetas) * size // _CHANCES_AT_ONCE)):
            chances = self._exact.probabilities(self._measurement.in_every_setting(part), rows)
            pieces.append(sum(self._estimate_setting(chances[s :: self.settings], s) for s in range(self.settings)))
        return np.concatenate(pieces)

    def sample(self, thetas: Array, rows: Array | None, shots: int) -> Bits:
        return self._exact.sample(self._measurement.in_z(thetas), rows, shots)

    @cached_property
    def _diagonals(self) -> list[Array]:
        return [np.array([p.diagonal() for p in polynomials]) for polynomials in self._measurement.polynomials]

    def _estimate_setting(self, chances: Array, setting: int) -> Array:
        assert self.shots
        if chances.shape[2] <= 4 * self.shots or not np.isfinite(chances[..., 0]).all():
            return self._estimate(chances, self._diagonals[setting])
        bits = np.array([[draw_bits(p, self.shots, self._rng) for p in point] for point in chances])
        return np.stack([p.values(bits).mean(axis=2) for p in self._measurement.polynomials[setting]], axis=2)

    def _estimate(self, chances: Array, values: Array) -> Array:
        """From chances (B, R, outcomes) and each observable's values (K, outcomes)."""
        totals = chances.sum(axis=2, keepdims=True)
        if not np.isfinite(totals).all():
            return np.full((*chances.shape[:2], self._count), np.nan)
        counts = self._rng.multinomial(self.shots, chances / totals)
        estimates: Array = np.einsum("bro,ko->brk", counts, values) / self.shots
        return estimates
