"""The two families of comparisons that a block's summary makes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from qbench.results.blocks import AXES, Block
from qbench.results.statistics import Comparison, judge

_MAX_ALL_PAIRS = 24


@dataclass
class Change:
    """Going from one value of an axis to another, with everything else the same."""

    axis: str
    before: str
    after: str
    comparison: Comparison
    log_time: float


def against_leader(block: Block, margin: float) -> dict[str, Comparison]:
    """Each method against the first in rank. That one was picked by its result, so every pair is in the family."""
    names, samples = block.ranked, block.samples(block.ranking)
    leader, count = names[0], len(names)
    pairs = list(combinations(names, 2)) if count <= _MAX_ALL_PAIRS else [(leader, name) for name in names[1:]]
    effects = [samples[second].minus(samples[first]) for first, second in pairs]
    judged = judge(effects, margin, higher_is_better=block.higher_is_better, family=count * (count - 1) // 2)
    return {second: comparison for (first, second), comparison in zip(pairs, judged, strict=True) if first == leader}


def changes(block: Block, margin: float) -> list[Change]:
    """The effect of each axis, averaged over the values of the others."""
    steps, effects = [], []
    for axis in AXES:
        if block.circuits[f"{axis} name"].nunique() < 2:
            continue
        scores, times = block.levels(axis, block.ranking), block.levels(axis, "wall_s", log=True)
        for before, after in _steps(list(scores)):
            if (effect := scores[after].minus(scores[before])).units:
                steps.append((axis, before, after, times[after].minus(times[before]).mean))
                effects.append(effect)
    judged = judge(effects, margin, higher_is_better=block.higher_is_better)
    return [Change(*step[:3], comparison, step[3]) for step, comparison in zip(steps, judged, strict=True)]


def _steps(values: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Every pair of a few values; of many, or of a sweep of one number, neighbours in the suite's order."""
    is_sweep = len({re.sub("=[0-9.e-]+", "", value) for value in values}) == 1
    return pairwise(values) if is_sweep or len(values) > 4 else combinations(values, 2)
