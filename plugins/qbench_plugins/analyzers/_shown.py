"""How the built-in analyzers word and draw estimates."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes

from qbench.circuit import Array
from qbench.results.blocks import Block
from qbench.results.figures import fit
from qbench.results.statistics import Estimate

# Past these, figures stop being readable and a report stops being quick; tables hold everything.
MAX_FIGURES = 6
MAX_SERIES = 9
MAX_BARS = 30

_HEADINGS = {
    "approximation_ratio": "approx. ratio",
    "p_optimal": "P(opt)",
    "p_feasible": "P(feasible)",
    "wall_s": "wall time (s)",
    "modelled_wall_s": "modelled wall time (s)",
}
_RANGES = dict.fromkeys(("approximation_ratio", "accuracy", "p_optimal"), (0.0, 1.0)) | {
    "gain_over_random": (-math.inf, 1.0)
}


def heading(field: str) -> str:
    return _HEADINGS.get(field, field.replace("_", " "))


def bounded(title: str, value: Estimate, convert: Callable[[float], float] = float) -> dict[str, float]:
    """The three cells that a table shows as one, with its interval."""
    low, high = value.interval()
    return {title: convert(value.mean), f"{title} low": convert(low), f"{title} high": convert(high)}


def score(field: str, value: Estimate) -> dict[str, float]:
    """`bounded`, with the interval cut to the values that the field can take."""
    low, high = _RANGES.get(field, (-math.inf, math.inf))
    low, high = min(low, value.mean), max(high, value.mean)  # a method can beat an optimum that is not proven
    return bounded(heading(field), value, lambda number: float(np.clip(number, low, high)))


def effect(value: Estimate, margin: float) -> dict[str, float]:
    """A difference, without the digits that are far below the margin: they are a backend's rounding."""
    digits = 2 - math.floor(math.log10(margin)) if margin else 12
    return bounded("difference", value, lambda number: round(number, digits) + 0.0)


def factor(logarithm: float) -> float:
    return math.exp(logarithm) if not logarithm > 700 else math.inf


def with_interval(cells: dict[str, float], spec: str = ".3f") -> str:
    mean, low, high = cells.values()
    return f"{mean:{spec}}" + (f" [{low:{spec}}, {high:{spec}}]" if low < high else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int = 4) -> str:
    return "; ".join(names[:most]) + (f"; and {len(names) - most:,} more" if len(names) > most else "")


def interval_note(values: Sequence[Estimate]) -> str:
    """Says what the intervals of these estimates are over."""
    widest = max(values, key=lambda value: value.units)
    if widest.units < 2:
        return "With one instance, and one seed or no randomness, there are no intervals."
    correction = ", corrected for their overlap" if widest.unit == "split" else ""
    return f"Intervals are 95%, over {counted(widest.units, widest.unit)}{correction}."


def best_few(block: Block, most: int, *, baselines: bool = True) -> list[str]:
    """The best methods, in rank order; baselines keep up to a third of the places."""
    classical = [name for name in block.ranked if name in block.baselines and baselines]
    circuits = [name for name in block.ranked if name not in block.baselines]
    circuits = circuits[: most - min(len(classical), most // 3)]
    return circuits + classical[: most - len(circuits)]


def left_out(shown: int, total: int) -> str:
    return f" Only the best {shown} of {total:,} are drawn." if shown < total else ""


def errors(cells: Sequence[dict[str, float]]) -> tuple[Array, Array]:
    """The means of `bounded` cells, and their intervals as `errorbar` takes them."""
    mean, low, high = np.array([list(each.values()) for each in cells], float).reshape(-1, 3).T
    return mean, np.nan_to_num(np.abs([mean - low, high - mean]))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Names down the side, the first on top."""
    axes.set_yticks(range(len(names)), [fit(name, 46) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


def rows_height(names: Sequence[str]) -> float:
    return 0.9 + len(names) * (0.12 + 0.15 * min(3, 1 + max(map(len, names)) // 46))


def with_failures(name: str, failed: int) -> str:
    return f"{name} ({failed:,} failed)" if failed else name
