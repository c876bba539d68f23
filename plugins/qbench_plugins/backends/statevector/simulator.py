"""Running one structure on batches: choosing the layout, the threads and the memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from qbench.circuit import Array
from qbench_plugins.backends.statevector.compiler.plan import Plan, Result, Sizes
from qbench_plugins.backends.statevector.compiler.structure import Structure
from qbench_plugins.backends.statevector.compiler.tables import Tables
from qbench_plugins.backends.statevector.kernels import driver
from qbench_plugins.backends.statevector.kernels.tracing import LANES

_WIDE_FROM = 4  # qubits, for a single point
_BATCH_LANES_UP_TO = 7  # qubits: eight such states fit the first cache
_KEPT_BYTES = 1 << 22  # up to this, every block keeps its forward state for the gradient
_SHARED_STATE_BYTES = 1 << 23  # above this, threads share one state instead of taking a block each
_THREADED_WORK = 50_000  # rows x words of code in a batch, from which threads pay

NO_ROWS = np.empty((0, 0))


class Simulator:
    def __init__(self, structure: Structure, sizes: Sizes) -> None:
        self.structure, self.sizes = structure, sizes
        self.tables = Tables(structure.qubits)
        self._plans: dict[tuple[bool, Result], Plan] = {}
        self._memory = np.empty(0)
        self._single: Callable[[Array], float] | None = None
        self._single_gradient: Callable[[Array], tuple[float, Array]] | None = None

    def is_wide(self, points: int) -> bool:
        """Whether the lanes hold amplitudes of one point, or else eight points."""
        return self.structure.qubits >= (_WIDE_FROM if points < LANES else _BATCH_LANES_UP_TO + 1)

    def plan(self, wide: bool, result: Result) -> Plan:
        if (wide, result) not in self._plans:
            self._plans[wide, result] = Plan(self.structure, self.tables, self.sizes, wide, result)
        return self._plans[wide, result]

    def energy(self, theta: Array) -> float:
        if self._single is None:
            plan = self.plan(self.is_wide(1), "expectations")
            self._single = partial(driver.energy, plan.forward, self._spaces(plan, 1)[0])
        return self._single(theta)

    def energy_and_gradient(self, theta: Array) -> tuple[float, Array]:
        if self._single_gradient is None:
            plan = self.plan(self.is_wide(1), "expectations")
            backward = plan.backward
            self._single_gradient = partial(
                driver.energy_and_gradient, plan.forward, backward, self._spaces(plan, 1)[0]
            )
        return self._single_gradient(theta)

    def run(
        self, result: Result, thetas: Array, rows: Array, starts: Array | None = None, wide: bool | None = None
    ) -> Array:
        """Outputs of shape (points, K); or for chances and states, each block's rows as the kernels hold them."""
        plan = self.plan(self.is_wide(len(rows) or len(thetas)) if wide is None else wide, result)
        job, shares = self._job(plan, thetas, rows, starts)
        out = stored = np.empty((len(thetas) * max(1, len(rows)), plan.outputs))
        if result in ("chances", "state"):
            stored = np.empty((job[0], 1 << plan.space.row_bits, 1 if result == "chances" else 2, LANES))
            job[5:] = stored.ctypes.data, stored.strides[0]
        driver.run_blocks(
            plan.forward, plan.forward, self._spaces(plan, shares), thetas, rows, NO_ROWS, job, out, shares
        )
        return stored

    def vjp(self, theta: Array, rows: Array, starts: Array | None = None) -> tuple[Array, Callable[[Array], Array]]:
        plan, thetas = self.plan(self.is_wide(len(rows)), "expectations"), theta[None]
        backward = plan.backward
        job, shares = self._job(plan, thetas, rows, starts)
        blocks = int(job[0])
        job[2] = kept = blocks == 1 or 8 * blocks * plan.space.size <= _KEPT_BYTES
        spaces = self._spaces(plan, blocks if kept else shares)
        values = np.empty((max(1, len(rows)), plan.outputs))
        driver.run_blocks(plan.forward, backward, spaces, thetas, rows, NO_ROWS, job, values, shares)

        def pullback(cotangent: Array, starts: Array | None = starts) -> Array:  # holds `starts`: the job points at it
            weights = np.ascontiguousarray(cotangent, np.float64)
            if weights.shape != values.shape:
                raise ValueError(f"the cotangent must have shape {values.shape}, got {weights.shape}")
            parts = np.empty((blocks, len(theta)))
            driver.run_blocks(plan.forward, backward, spaces, thetas, rows, weights, job, parts, shares)
            return np.add.reduce(parts)

        return values, pullback

    def release(self) -> None:
        self._memory, self._single, self._single_gradient = np.empty(0), None, None

    def _job(self, plan: Plan, thetas: Array, rows: Array, starts: Array | None) -> tuple[Array, int]:
        width = 1 if plan.space.wide else LANES
        row_blocks = -(-len(rows) // width)
        blocks = len(thetas) * row_blocks or -(-len(thetas) // width)
        source = (0, 0) if starts is None else (starts.ctypes.data, starts.strides[0])
        worth_it = blocks * len(plan.forward) << plan.space.row_bits >= _THREADED_WORK
        apart = worth_it and 8 * plan.space.size <= _SHARED_STATE_BYTES and blocks >= self.sizes.threads
        return np.array((blocks, max(1, row_blocks), 0, *source, 0, 0)), self.sizes.threads if apart else 1

    def _spaces(self, plan: Plan, count: int) -> Array:
        """Workspaces, aligned to cache lines. All plans share one block of memory."""
        size = count * plan.space.size
        if len(self._memory) < size:
            self.release()
            raw = np.empty(size + LANES)
            self._memory = raw[-raw.ctypes.data % 64 // 8 :][:size]
        return self._memory[:size].reshape(count, -1)
