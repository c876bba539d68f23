"""A compiled circuit with gradients on any backend: its own, or else the shift rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Self

import numpy as np

from qbench.circuit import AngleMap, Array, Circuit, PauliSum
from qbench.interfaces.backend import Backend, Context, Program, Pullback

_ANGLES_AT_ONCE = 1 << 22


class Evaluator:
    def __init__(self, backend: Backend, circuit: Circuit, observables: Sequence[PauliSum], context: Context) -> None:
        self.backend, self.circuit, self.observables, self.context = backend, circuit, observables, context
        self._stack = ExitStack()
        self.program = self._stack.enter_context(backend.compile(circuit, observables, context))
        self.adjoint = not backend.noisy and type(self.program).vjp is not Program.vjp
        """Whether the backend gives gradients itself."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.__exit__(*error)  # type: ignore[arg-type]

    @cached_property
    def shifted_points(self) -> int:
        """Parameter sets run for a value with its shift-rule gradient."""
        return 1 + 2 * len(self._trainable)

    def vjp(self, theta: Array, rows: Array | None) -> tuple[Array, Pullback]:
        """As `Program.vjp`."""
        if self.adjoint:
            return self.program.vjp(theta, rows)
        return self.shift_rule(theta, rows, lambda program, angles: program.expectations(angles)[:, 0])

    def shift_rule(
        self, theta: Array, rows: Array | None, measure: Callable[[Program, Array], Array]
    ) -> tuple[Array, Pullback]:
        """`vjp` for any `measure(program, thetas)` of shape (N, K) that is linear in the state's density matrix.

        Each gate is shifted on its own, which is exact for shared parameters, and all go in one batch.
        """
        centre = self._angles.values(theta[None], rows)[0]
        gates, count = self._trainable, len(self._trainable)

        def shifted(angles: Array) -> Array:
            points = np.repeat(angles[None], self.shifted_points, axis=0)
            points[1 + np.arange(count), :, gates] += np.pi / 2
            points[1 + count + np.arange(count), :, gates] -= np.pi / 2
            flat = points.reshape(len(points) * len(angles), self._angles.size)
            return measure(self._unshared, flat).reshape(len(points), len(angles), -1)

        # Each call to a paid backend is a job; elsewhere many rows go in pieces, to bound the memory.
        pieces = 1 if self.backend.paid else min(len(centre), 1 + centre.size * self.shifted_points // _ANGLES_AT_ONCE)
        values = np.concatenate([shifted(piece) for piece in np.array_split(centre, pieces)], axis=1)
        jacobian = (values[1 : 1 + count] - values[1 + count :]) / 2

        def pullback(cotangent: Array) -> Array:
            slopes = np.zeros_like(centre)
            slopes[:, gates] = np.einsum("grk,rk->rg", jacobian, cotangent)
            return self._angles.pull_back(slopes, rows, len(theta))

        return values[0], pullback

    @cached_property
    def _angles(self) -> AngleMap:
        return AngleMap(self.circuit.angles)

    @cached_property
    def _trainable(self) -> Array:
        return np.flatnonzero([angle.trainable for angle in self.circuit.angles])

    @cached_property
    def _unshared(self) -> Program:
        return self.program.unshared() or self._stack.enter_context(
            self.backend.compile(self.circuit.unshared(), self.observables, self.context)
        )
