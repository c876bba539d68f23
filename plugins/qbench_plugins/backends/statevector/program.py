"""The engine's programs: exact, and with shots."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qbench.circuit import Array, Bits, Circuit, Measurement, PauliSum
from qbench.interfaces import Context, Program, Pullback
from qbench_plugins.backends._dense import draw_bits
from qbench_plugins.backends.statevector.compiler.plan import Result, Sizes
from qbench_plugins.backends.statevector.compiler.structure import analyse, split_off_data
from qbench_plugins.backends.statevector.simulator import NO_ROWS, Simulator

_ENCODED_BYTES = 1 << 28  # the most to spend on keeping every data row's state
_CHANCES_AT_ONCE = 1 << 22


class ExactProgram(Program):
    def __init__(self, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> None:
        self._circuit, self._observables, self._context = circuit, observables, context
        features = {f for gate in circuit.gates if gate.angle for _, _, f in gate.angle.terms}
        self._sizes = Sizes(circuit.parameters, max(features, default=-1) + 1, context.threads)
        self._shape = (circuit.parameters,)
        self._encoded: tuple[Array, Array] | None = None

    def __exit__(self, *error: object) -> None:
        for name in ("_whole", "_stages"):
            vars(self).pop(name, None)
        self._encoded = None

    def prepare(self, result: Result) -> None:
        """Compile now what training is likely to use, so that it counts as compilation."""
        if not self._sizes.features:
            self._whole.plan(self._whole.is_wide(1), result)

    def energy(self, theta: Array) -> float:
        if theta.shape != self._shape or self._sizes.features:
            return super().energy(theta)
        return self._whole.energy(theta)

    def energy_and_gradient(self, theta: Array) -> tuple[float, Array]:
        if theta.shape != self._shape or self._sizes.features or len(self._observables) != 1:
            return super().energy_and_gradient(theta)
        return self._whole.energy_and_gradient(theta)

    def expectations(self, thetas: Array, rows: Array | None = None) -> Array:
        return self.run("expectations", thetas, rows)

    def vjp(self, theta: Array, rows: Array | None = None) -> tuple[Array, Pullback]:
        simulator, data, starts = self._choose(rows)
        return simulator.vjp(self._checked(theta[None])[0], data, starts)

    def probabilities(self, thetas: Array, rows: Array | None = None) -> Array:
        return self.run("chances", thetas, rows)

    def states(self, thetas: Array, rows: Array | None = None) -> Array:
        """State vectors of shape (B, R, 2^qubits), each up to a global phase."""
        return self.run("state", thetas, rows)

    def sample(self, thetas: Array, rows: Array | None, shots: int) -> Bits:
        rng = self._context.rng
        return np.array([[draw_bits(p, shots, rng) for p in self.probabilities(t[None], rows)[0]] for t in thetas])

    def run(self, result: Result, thetas: Array, rows: Array | None) -> Array:
        simulator, data, starts = self._choose(rows)
        out = simulator.run(result, self._checked(thetas), data, starts)
        if result in ("expectations", "levels"):
            return out.reshape(len(thetas), max(1, len(data)), out.shape[1])
        values = out[:, :, 0] if result == "chances" else out[:, :, 0] + 1j * out[:, :, 1]
        if not simulator.is_wide(len(data) or len(thetas)):
            values = values.transpose(0, 2, 1)
        values = values.reshape(len(thetas) if len(data) else 1, -1, 1 << simulator.structure.qubits)
        values = values[:, : len(data)] if len(data) else values[0, : len(thetas), None]
        if simulator.structure.halved:
            values *= 0.5 if result == "chances" else np.sqrt(0.5)
            return np.concatenate([values, values[..., ::-1]], axis=2)
        return values

    def lattice(self) -> Array | None:
        """The values that result "levels" gives the chances of, if there is one observable with few values."""
        if len(self._observables) != 1 or self._sizes.features:
            return None
        structure, (observable,) = self._whole.structure, self._observables
        if observable.others or (structure.halved and any(order % 2 for order in observable.diagonal.orders)):
            return None  # terms that the half state drops have no mean, but they do add to the noise
        table = self._whole.tables.use(structure.observables[0].diagonal)
        return table.slope * np.arange(table.entries.levels) + table.offset if table.entries.levels else None

    @cached_property
    def _whole(self) -> Simulator:
        return Simulator(analyse(self._circuit.gates, self._circuit.qubits, self._observables), self._sizes)

    @cached_property
    def _stages(self) -> tuple[Simulator, Simulator] | None:
        """The gates that depend only on data, and the rest; unless the rest reads data too."""
        qubits, (before, after) = self._circuit.qubits, split_off_data(self._circuit.gates)
        if any(f >= 0 for gate in after if gate.angle for _, _, f in gate.angle.terms):
            return None
        encoder = Simulator(analyse(before, qubits, (), may_halve=False), self._sizes)
        sizes = Sizes(self._sizes.parameters, 0, self._sizes.threads)
        return encoder, Simulator(analyse(after, qubits, self._observables, from_zero=False), sizes)

    def _choose(self, rows: Array | None) -> tuple[Simulator, Array, Array | None]:
        """The simulator, its data, and the states that it starts from."""
        features = self._sizes.features
        if rows is None and not features:
            return self._whole, NO_ROWS, None
        if rows is None or rows.ndim != 2 or rows.shape[1] < features or not len(rows):
            raise ValueError(
                f"the circuit needs rows of {features} features, got {None if rows is None else rows.shape}"
            )
        if self._encoded and self._encoded[0] is rows:
            return self._stages[1], np.empty((len(rows), 0)), self._encoded[1]  # type: ignore[index]
        data = np.ascontiguousarray(rows[:, :features], np.float64)
        if not features or self._stages is None or 16 * len(rows) << self._circuit.qubits > _ENCODED_BYTES:
            return self._whole, data, None
        encoder, rest = self._stages
        starts = encoder.run("state", np.zeros((1, *self._shape)), data)
        if rows.flags.owndata and not rows.flags.writeable:
            self._encoded = rows, starts
        return rest, np.empty((len(rows), 0)), starts

    def _checked(self, thetas: Array) -> Array:
        if thetas.shape[1:] != self._shape:
            raise ValueError(f"the circuit has {self._shape[0]} parameters, got shape {thetas.shape}")
        return np.ascontiguousarray(thetas, np.float64)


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
