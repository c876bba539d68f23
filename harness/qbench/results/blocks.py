"""Splitting a run into blocks within which methods can be averaged and compared."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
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

_NAMES = ["method", *(f"{axis} name" for axis in AXES)]
_RANKINGS = ("gain_over_random", "energy", "accuracy", "loss")
_MINIMISED = ("energy", "loss")
_TIE = 2e-4  # methods this close, as backends are that differ by rounding, keep the suite's order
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
        means, lacking = self.means(self.ranking), self.lacking(self.ranking)
        sign, tie = -1 if self.higher_is_better else 1, self.margin(_TIE)
        places, head = {}, -math.inf
        for score, name in sorted((np.nan_to_num(sign * means[name].mean, nan=math.inf), name) for name in means):
            head = score if score > head + tie else head
            places[name] = (name in self.baselines, lacking[name] > 0, head)
        return sorted(self.methods, key=places.__getitem__)

    def has(self, field: str) -> bool:
        return bool(np.isfinite(numbers(self.rows, field)).any())

    def margin(self, share: float) -> float:
        """A difference in the ranking field: as it is for a score from 0 to 1, and a share of an energy or a loss."""
        if self.higher_is_better or not self.has(self.ranking):
            return share
        return share * float(np.nanmean(np.abs(numbers(self.rows, self.ranking))))

    def samples(self, field: str, *, log: bool = False) -> dict[str, Sample]:
        if (field, log) not in self._samples:
            sample = Sample.of(self.rows, field, log=log)
            self._samples[field, log] = {name: sample.take(rows) for name, rows in self.methods.items()}
        return self._samples[field, log]

    def means(self, field: str) -> dict[str, Estimate]:
        if field not in self._means:
            self._means[field] = {name: sample.mean() for name, sample in self.samples(field).items()}
        return self._means[field]

    def lacking(self, field: str) -> dict[str, int]:
        """The number of instances on which each method has no value of the field."""
        return {name: sample.lacking for name, sample in self.samples(field).items()}

    def levels(self, axis: str, field: str, *, log: bool = False) -> dict[str, Sample]:
        """Circuits by their value on one axis. Two of these pair only rows that agree on every other axis."""
        others = [f"{other} name" for other in AXES if other != axis]
        sample = Sample.of(self.circuits, field, log=log, within=others)
        return {name: sample.take(rows) for name, rows in positions(self.circuits[f"{axis} name"]).items()}

    @cached_property
    def _samples(self) -> dict[tuple[str, bool], dict[str, Sample]]:
        return {}

    @cached_property
    def _means(self) -> dict[str, dict[str, Estimate]]:
        return {}


def blocks(results: Results) -> list[Block]:
    """A run's blocks, in the suite's order. They are shared between analyzers: do not change their rows."""
    if results not in _found:
        _found[results] = split(results.frame())
    return _found[results]


def families(results: Results) -> list[Block]:
    """Blocks of one kind of problem or data set joined, though not every method ran on all of them.

    Group their rows, by width for instance, or pair them, before taking a mean.
    """
    groups: dict[tuple[str, ...], list[Block]] = defaultdict(list)
    for block in blocks(results):
        groups[block.rows["problem"].iloc[0], _data_name(block.rows), block.ranking, block.accuracy].append(block)
    found = []
    for (problem, data, ranking, accuracy), parts in groups.items():
        if len(parts) == 1:
            found += parts
        else:
            rows = pd.concat([part.rows for part in parts], ignore_index=True).drop(columns=_NAMES)
            found.append(Block(data or problem, _named(rows), ranking, accuracy))
    return found


def split(frame: pd.DataFrame) -> list[Block]:
    if frame.empty or (frame := frame[frame["status"] != "skipped"].reset_index(drop=True)).empty:
        return []
    problems = entry_names(frame, "problem")
    # Accuracies on different data sets are not one quantity; instances of one optimisation problem can be pooled.
    kinds = frame["problem"]
    if "data_set" in frame:
        frame["data_set"] = frame.groupby("instance")["data_set"].transform("first")  # failed rows have none
        kinds = kinds.where(frame["data_set"].isna(), problems + frame["data_set"].astype(str))
    family_codes, methods = pd.factorize(kinds)[0], pd.factorize(method_names(frame))[0]
    scores = {field: np.isfinite(numbers(frame, field)) for field in (*_RANKINGS, "approximation_ratio")}
    groups: dict[tuple[int, tuple[str, ...], frozenset[int]], list[Array]] = defaultdict(list)
    for rows in positions(frame.groupby([family_codes, "instance"], sort=False).ngroup()).values():
        present = tuple(field for field, given in scores.items() if given[rows].any())
        groups[family_codes[rows[0]], present, frozenset(methods[rows].tolist())].append(rows)

    found, longer = [], []
    for (_, present, _), parts in groups.items():
        rows = np.sort(np.concatenate(parts))
        own = _named(frame.iloc[rows].reset_index(drop=True))
        title, fuller = _titles(own, list(problems.iloc[rows].unique()))
        ranking = next((field for field in _RANKINGS if field in present), _RANKINGS[0])
        found.append(Block(title, own, ranking, "approximation_ratio" if "approximation_ratio" in present else ranking))
        longer.append(fuller)
    uses = Counter(block.title for block in found)
    for block, fuller in zip(found, longer, strict=True):
        block.title = block.title if uses[block.title] == 1 else fuller
    return found


def positions(names: pd.Series) -> dict[str, Array]:
    """Where each name stands, in order of first appearance."""
    codes, distinct = pd.factorize(names)
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(distinct, parts, strict=False))


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    names = [method_names(rows), *(entry_names(rows, axis) for axis in AXES)]
    return pd.concat([rows, pd.DataFrame(dict(zip(_NAMES, names, strict=True)))], axis=1)


def _data_name(rows: pd.DataFrame) -> str:
    return next(iter(rows["data_set_name"].dropna()), "") if "data_set_name" in rows else ""


def _titles(rows: pd.DataFrame, problems: Sequence[str]) -> tuple[str, str]:
    """A short title, of what the problems' names share, and a longer one for when two blocks have the same."""
    first, count = rows.iloc[0], rows["instance"].nunique()
    if pd.notna(first.get("data_set")) or count == 1:
        name = _data_name(rows) or first["instance_name"]
        title = problems[0] if name in problems[0] else f"{problems[0]}, {name}"
        return (name if _data_name(rows) and pd.isna(first.get("problem.label")) else title), title
    shared = [word for word in problems[0].split(" ") if all(word in other.split(" ") for other in problems)]
    named = "; ".join(problems) if len(problems) < 3 else f"{problems[0]} and {len(problems) - 1} more"
    short = " ".join(shared) if len(problems) == 1 or shared[:1] == [first["problem"]] else first["problem"]
    return f"{short}, {count:,} instances", f"{named}, {count:,} instances"
