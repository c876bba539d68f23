"""Means with intervals, paired differences, and verdicts corrected for many comparisons."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from qbench.circuit import Array

LEVEL = 0.95
FAILED = ("failed", "timeout")

_RESAMPLES = 1999
# With fewer units, resamples say nothing about skew; with more, Student's interval needs no help.
_BOOTSTRAPPED = range(6, 501)
_MAX_STRETCH = 2.0


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Estimate:
    """A mean over independent units. Without units it is NaN; with one that is not exact, its interval is."""

    mean: float
    units: int
    below: float = math.nan
    """The standard error, stretched by the bootstrap, on the low side."""
    above: float = math.nan
    unit: str = "value"
    """What was counted: an instance, a seed or a split."""
    failed: int = 0
    """Trials that failed or timed out, and so are not in the mean."""

    @property
    def low(self) -> float:
        return self.interval()[0]

    @property
    def high(self) -> float:
        return self.interval()[1]

    def interval(self, level: float = LEVEL) -> tuple[float, float]:
        critical = float(stdtrit(max(1, self.units - 1), (1 + level) / 2))
        return self.mean - critical * self.below, self.mean + critical * self.above

    def p_above(self, value: float) -> float:
        """The one-sided p-value of the claim that the true mean is above `value`."""
        return self._p(self.mean - value, self.below)

    def p_below(self, value: float) -> float:
        return self._p(value - self.mean, self.above)

    def _p(self, distance: float, error: float) -> float:
        if math.isnan(distance + error):
            return 1.0
        return float(stdtr(self.units - 1, -distance / error)) if error else float(distance <= 0)


@dataclass(frozen=True)
class Comparison:
    effect: Estimate
    p: float
    """Two-sided, for a difference from zero, after Holm's correction."""
    verdict: Verdict


def estimate(values: ArrayLike, *, overlap: float = 0.0, exact: bool = False) -> Estimate:
    """The mean of independent values, NaNs aside, with a studentised bootstrap interval no narrower than Student's.

    For splits of one data set, `overlap` is test rows / training rows (Nadeau and Bengio's correction).
    With `exact`, a lone value is known without error.
    """
    sample = np.asarray(values, float)
    sample = np.sort(sample[np.isfinite(sample)])
    count = len(sample)
    if count < 2:
        error = 0.0 if exact and count else math.nan
        return Estimate(float(sample[0]) if count else math.nan, count, error, error)
    if sample[0] == sample[-1]:
        return Estimate(float(sample[0]), count, 0.0, 0.0)
    mean, spread = float(sample.mean()), float(sample.std(ddof=1))
    error = spread * math.sqrt(1 / count + overlap)
    below, above = _stretch((sample - mean) / spread) if count in _BOOTSTRAPPED and spread and not overlap else (1, 1)
    return Estimate(mean, count, error * below, error * above)


def mean_of(rows: pd.DataFrame, field: str, *, log: bool = False) -> Estimate:
    """One method's mean of a field: over instances where there are several, else over seeds.

    With `log` it is the mean of the logarithm. Pass failed rows too: they are counted.
    """
    return replace(_over_units(_observations(rows, field, log)), failed=count_failed(rows))


def difference(rows: pd.DataFrame, reference: pd.DataFrame, field: str, *, log: bool = False) -> Estimate:
    """`rows` minus `reference`, paired by instance and seed. With `log`, `exp` of the result is their ratio."""
    ours, theirs = (_by_trial(_observations(side, field, log)) for side in (rows, reference))
    pairs = ours.merge(theirs, on=["instance", "seed"], suffixes=("", " of reference"))
    pairs["value"] -= pairs["value of reference"]
    pairs["fixed"] &= pairs["fixed of reference"]
    return replace(_over_units(pairs), failed=count_failed(rows) + count_failed(reference))


def judge(effects: Sequence[Estimate], margin: float, *, higher_is_better: bool = True) -> list[Comparison]:
    """Verdicts on one family of differences. One that is shown to lie within `margin` of zero is equivalent."""
    differs = holm([2 * min(effect.p_above(0), effect.p_below(0)) for effect in effects])
    margin = math.nextafter(margin, math.inf)  # so that identical results are equivalent at a margin of 0
    within = holm([2 * max(effect.p_above(-margin), effect.p_below(margin)) for effect in effects])
    comparisons = []
    for effect, p, p_within in zip(effects, differs, within, strict=True):
        if p_within < 1 - LEVEL:
            verdict = Verdict.EQUIVALENT
        elif p < 1 - LEVEL:
            verdict = Verdict.BETTER if (effect.mean > 0) == higher_is_better else Verdict.WORSE
        else:
            verdict = Verdict.INCONCLUSIVE
        comparisons.append(Comparison(effect, float(p), verdict))
    return comparisons


def holm(p_values: ArrayLike) -> Array:
    """P-values adjusted so that the chance of any false claim in the family is held at the level."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1.0)


def count_failed(rows: pd.DataFrame) -> int:
    return int(rows["status"].isin(FAILED).sum()) if "status" in rows else 0


def numbers(rows: pd.DataFrame, field: str) -> Array:
    """A field as floats (true is 1), NaN wherever it is absent."""
    return rows[field].to_numpy(float, na_value=np.nan) if field in rows else np.full(len(rows), np.nan)


def _observations(rows: pd.DataFrame, field: str, log: bool) -> pd.DataFrame:
    """The usable values of a field. A time (its name ends in _s) varies between deterministic trials too."""
    values, is_time = numbers(rows, field), field.endswith("_s")
    if log:
        values = np.log(np.where(values > 0, values, np.nan))
    usable = np.isfinite(values)
    if "status" in rows:
        usable &= (rows["status"] == "ok").to_numpy(bool)
    if is_time:
        usable &= numbers(rows, "replayed") != 1
    overlap = np.nan_to_num(numbers(rows, "test_rows") / numbers(rows, "train_rows"))
    columns = {
        "instance": np.asarray(rows["instance"], object),
        "seed": rows["seed"].to_numpy(),
        "value": values,
        "fixed": (numbers(rows, "deterministic") == 1) & (not is_time),
        "overlap": overlap * (not is_time),
    }
    return pd.DataFrame({name: column[usable] for name, column in columns.items()})


def _by_trial(observations: pd.DataFrame) -> pd.DataFrame:
    """Equal instances under two names, or pooled methods, give one pair, not several."""
    if not observations.duplicated(["instance", "seed"]).any():
        return observations
    grouped = observations.groupby(["instance", "seed"], as_index=False)
    return grouped.agg({"value": "mean", "fixed": "all", "overlap": "mean"})


def _over_units(observations: pd.DataFrame) -> Estimate:
    instances, distinct = pd.factorize(observations["instance"])
    units = instances if len(distinct) != 1 else pd.factorize(observations["seed"])[0]
    means = np.bincount(units, observations["value"]) / np.bincount(units)
    if len(distinct) != 1:
        return replace(estimate(means), unit="instance")
    if observations["fixed"].all():
        return replace(estimate([means.mean()], exact=True), unit="instance")
    overlap = float(observations["overlap"].mean())
    return replace(estimate(means, overlap=overlap), unit="split" if overlap else "seed")


def _stretch(standardised: Array) -> tuple[float, float]:
    """How far the bootstrap's quantiles of t reach past Student's, below and above the mean."""
    count, weights = len(standardised), _resamples(len(standardised))
    means, squares = (np.einsum("bn,n->b", weights, moment) for moment in (standardised, standardised**2))
    studentised = means / np.sqrt(np.maximum(squares - means**2, 1e-12) / (count - 1))
    tail = round((_RESAMPLES + 1) * (1 - LEVEL) / 2)
    ranked = np.sort(studentised) / stdtrit(count - 1, (1 + LEVEL) / 2)
    below, above = np.clip([ranked[-tail], -ranked[tail - 1]], 1.0, _MAX_STRETCH)
    return float(below), float(above)


@lru_cache(maxsize=8)
def _resamples(count: int) -> Array:
    """Each resample's weight on each unit. Seeded, so that a report is the same every time."""
    return np.random.default_rng(count).multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count
