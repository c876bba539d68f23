"""A sum of Z products on every basis state, shared between cost layers and observables that are multiples of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qbench.circuit import Array, Indices
from qbench.circuit.parity import parity_sums

_MAX_LEVELS = 4096
_DENOMINATORS = np.arange(1, 25)[:, None]


@dataclass(frozen=True, eq=False)
class Entries:
    """With few distinct values, the whole numbers (sum + largest possible) / 2; or else the sum itself."""

    masks: Indices
    coefficients: Array
    qubits: int
    levels: int
    """0 if the entries are floats."""

    @property
    def bytes(self) -> int:
        return (2 if self.levels else 8) << self.qubits

    @cached_property
    def array(self) -> Array:
        entries = np.empty(1 << self.qubits, np.uint16 if self.levels else np.float64)
        scale, constant = (0.5, (self.levels - 1) / 2) if self.levels else (1.0, 0.0)
        for first, values in parity_sums(self.masks, self.coefficients * scale, self.qubits, constant):
            entries[first : first + len(values)] = values
        return entries


@dataclass(frozen=True)
class Table:
    """A state's value is slope x entry + offset."""

    entries: Entries
    slope: float
    offset: float


class Tables:
    def __init__(self, qubits: int) -> None:
        self._qubits = qubits
        self._known: dict[tuple[tuple[int, float], ...], tuple[Entries, float]] = {}
        self.used: set[Entries] = set()

    @property
    def bytes(self) -> int:
        return sum(entries.bytes for entries in self.used)

    def use(self, terms: Mapping[int, float]) -> Table:
        table = self._find(terms)
        self.used.add(table.entries)
        return table

    def use_if_room(self, terms: Mapping[int, float]) -> Table | None:
        """Tables may take half as much as the state, so that many different costs cannot fill the memory."""
        table = self._find(terms)
        if table.entries not in self.used and self.bytes + table.entries.bytes > max(8 << self._qubits, 1 << 26):
            return None
        self.used.add(table.entries)
        return table

    def _find(self, terms: Mapping[int, float]) -> Table:
        present = sorted((mask, c) for mask, c in terms.items() if mask and c)
        factor = min((c for _, c in present), key=abs, default=1.0)
        key = tuple([(mask, c / factor) for mask, c in present])
        if key not in self._known:
            self._known[key] = self._entries(key)
        entries, unit = self._known[key]
        step, constant = factor * unit, terms.get(0, 0.0)
        if entries.levels:
            return Table(entries, 2 * step, constant - step * (entries.levels - 1))
        return Table(entries, step, constant)

    def _entries(self, terms: tuple[tuple[int, float], ...]) -> tuple[Entries, float]:
        masks, ratios = np.array([mask for mask, _ in terms], np.int64), np.array([ratio for _, ratio in terms])
        multiples = _DENOMINATORS * ratios
        whole = np.rint(multiples)
        fits = (np.abs(multiples - whole) <= 1e-15 * np.abs(whole)).all(axis=1)
        best = int(fits.argmax())
        levels = np.abs(whole[best]).sum() + 1
        if fits[best] and levels <= min(_MAX_LEVELS, max(2 << self._qubits, 4 * len(terms))):
            return Entries(masks, whole[best], self._qubits, int(levels)), 1 / (best + 1)
        return Entries(masks, ratios, self._qubits, 0), 1.0
