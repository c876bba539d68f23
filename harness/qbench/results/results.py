"""A stored run, as Python sees it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qbench.circuit import Array
from qbench.results.store import Store

if TYPE_CHECKING:
    import pandas as pd


class Results:
    def __init__(self, folder: Path, meta: dict[str, Any]) -> None:
        self.folder = folder
        self.meta = meta
        """The suite, input hashes, versions, machine and git commit."""

    @classmethod
    def open(cls, folder: str | Path) -> Results:
        with Store.open(Path(folder)) as store:
            return cls(Path(folder).absolute(), store.meta())

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @property
    def name(self) -> str:
        return str(self.meta["name"])

    def rows(self) -> Iterator[dict[str, Any]]:
        """One flat dict a trial, in the suite's order."""
        with Store.open(self.folder) as store:
            yield from store.rows()

    def frame(self) -> pd.DataFrame:
        """The rows as a pandas frame."""
        return self._frame.copy()

    def instances(self) -> dict[str, dict[str, Any]]:
        """Each instance's name and details, by its hash."""
        with Store.open(self.folder) as store:
            return store.instances()

    def arrays(self, trial: str) -> dict[str, Array]:
        """One trial's named arrays."""
        with Store.open(self.folder) as store:
            return {name: array for _, name, array in store.arrays("trial", trial)}

    def array(self, name: str) -> dict[str, Array]:
        """The array of that name for every trial that has it."""
        with Store.open(self.folder) as store:
            return {trial: array for trial, _, array in store.arrays("name", name)}

    @cached_property
    def _frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows())
