"""Splitting a run into blocks within which methods can be averaged and compared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from qbench.circuit import Array
from qbench.results.naming import CIRCUIT_KINDS, baseline_rows, entry_names, method_names
from qbench.results.results import Results
from qbench.results.statistics import Estimate, Sample, numbers

AXES = (*CIRCUIT_KINDS, "budget")

_RANKINGS = ("gain_over_random", "energy", "accuracy", "loss")
_MINIMISED = ("energy", "loss")
_found: WeakKeyDictionary[Results, list[Block]] = WeakKeyDictionary()


@dataclass(eq=False)
class Block:
    """Instances of one kind of problem, on all of which the same methods ran and the same scores exist."""

    title: str
    rows: pd.DataFrame
    """Without skipped trials; with a column `method`, and for each axis a column such as `backend name`."""
    ranking: str
    """The field that verdicts are about."""
    accuracy: str
    """The field that is shown as the methods' accuracy."""

    @property
    def higher_is_better(self) -> bool:
        return self.ranking not in _MINIMISED

    @cached_property
    def methods(self) -> dict[str, Array]:
        """Each method's positions in `rows`, in the suite's order."""
        return positions(self.rows["method"])

    @cached_property
    def baselines(self) -> set[str]:
        return set(self.rows["method"][baseline_rows(self.rows)])

    @cached_property
    def circuits(self) -> pd.DataFrame:
        return self.rows[~baseline_rows(self.rows)]

    @cached_property
    def ranked(self) -> list[str]:
        """Circuits from best to worst, then baselines. One that failed on a whole instance comes after the others."""
        means, sign = self.means(self.ranking), -1 if self.higher_is_better else 1
        rounding = self.margin(1e-6) or 1.0  # backends that differ by rounding keep the suite's order
        lacking = self.lacking(self.ranking)

        def place(name: str) -> tuple[bool, bool, float]:
            score = np.nan_to_num(np.round(sign * means[name].mean / rounding), nan=np.inf)
            return name in self.baselines, lacking[name] > 0, score

        return sorted(self.methods, key=place)

    def has(self, field: str) -> bool:
        return bool(np.isfinite(numbers(self.rows, field)).any())

    def margin(self, share: float) -> float:
        """A difference in the ranking field: as it is for a score from 0 to 1, and a share of an energy or a loss."""
        if self.higher_is_better or not self.has(self.ranking):
            return share
        return share * float(np.nanmean(np.abs(numbers(self.rows, self.ranking))))

    def samples(self, field: str, *, log: bool = False, within: Sequence[str] = ()) -> dict[str, Sample]:
        sample = Sample.of(self.rows, field, log=log, within=within)
        return {name: sample.take(rows) for name, rows in self.methods.items()}

    def means(self, field: str) -> dict[str, Estimate]:
        if field not in self._means:
            self._means[field] = {name: sample.mean() for name, sample in self.samples(field).items()}
        return self._means[field]

    def lacking(self, field: str) -> dict[str, int]:
        """The number of instances on which each method has no value of the field."""
        return {
            name: len(np.setdiff1d(sample.instances, sample.instances[np.isfinite(sample.values)]))
            for name, sample in self.samples(field).items()
        }

    def levels(self, axis: str, field: str, *, log: bool = False, within: Sequence[str] = ()) -> dict[str, Sample]:
        """Circuits by their value on one axis. Two of these pair only rows that agree on every other axis."""
        others = [f"{other} name" for other in AXES if other != axis]
        sample = Sample.of(self.circuits, field, log=log, within=[*others, *within])
        return {name: sample.take(rows) for name, rows in positions(self.circuits[f"{axis} name"]).items()}

    @cached_property
    def _means(self) -> dict[str, dict[str, Estimate]]:
        return {}


def blocks(results: Results) -> list[Block]:
    """A run's blocks, in the suite's order. They are shared between analyzers: do not change their rows."""
    if results not in _found:
        _found[results] = split(results.frame())
    return _found[results]


def split(frame: pd.DataFrame) -> list[Block]:
    if frame.empty or (frame := frame[frame["status"] != "skipped"].reset_index(drop=True)).empty:
        return []
    problems = entry_names(frame, "problem")
    # Accuracies on different data sets are not one quantity; instances of one optimisation problem can be pooled.
    families = frame["problem"]
    if "data_set" in frame:
        frame["data_set"] = frame.groupby("instance")["data_set"].transform("first")  # failed rows have none
        families = families.where(frame["data_set"].isna(), problems + frame["data_set"].astype(str))
    family_codes, methods = pd.factorize(families)[0], pd.factorize(method_names(frame))[0]
    scores = {field: np.isfinite(numbers(frame, field)) for field in (*_RANKINGS, "approximation_ratio")}
    groups: dict[tuple[int, tuple[str, ...], frozenset[int]], list[Array]] = defaultdict(list)
    for rows in positions(frame.groupby([family_codes, "instance"], sort=False).ngroup()).values():
        present = tuple(field for field, given in scores.items() if given[rows].any())
        groups[family_codes[rows[0]], present, frozenset(methods[rows].tolist())].append(rows)

    found = []
    for (family, present, _), parts in groups.items():
        rows = np.sort(np.concatenate(parts))
        own = _named(frame.iloc[rows].reset_index(drop=True))
        title = _title(own, list(problems.iloc[rows].unique()), whole=(family_codes == family).sum() == len(rows))
        ranking = next((field for field in _RANKINGS if field in present), _RANKINGS[0])
        found.append(Block(title, own, ranking, "approximation_ratio" if "approximation_ratio" in present else ranking))
    return found


def positions(names: pd.Series) -> dict[str, Array]:
    """Where each name stands, in order of first appearance."""
    codes, distinct = pd.factorize(names)
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(distinct, parts, strict=False))


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    axes = {f"{axis} name": entry_names(rows, axis) for axis in AXES}
    return pd.concat([rows, pd.DataFrame({"method": method_names(rows), **axes})], axis=1)


def _title(rows: pd.DataFrame, problems: Sequence[str], whole: bool) -> str:
    """`whole` says that no instance of this kind of problem is in another block."""
    first, count = rows.iloc[0], rows["instance"].nunique()
    if pd.notna(first.get("data_set")) or count == 1:
        name = first["data_set_name"] if pd.notna(first.get("data_set_name")) else first["instance_name"]
        return problems[0] if name in problems[0] else f"{problems[0]}, {name}"
    if len(problems) > 1 and whole:
        problems = [first["problem"]]
    named = "; ".join(problems) if len(problems) < 3 else f"{problems[0]} and {len(problems) - 1} more"
    return f"{named}, {count:,} instances"
