"""A table's cells as text: the same in the terminal, the page and LaTeX."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qbench.circuit import Array
from qbench.results.naming import option_text

# Control characters would drive the terminal, and the bidirectional ones reorder what follows them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass
class Column:
    title: str
    texts: list[str]
    values: list[float] | None = None
    """What a column of numbers sorts by."""
    intervals: list[str] | None = None

    def cells(self) -> list[str]:
        """Each text with its interval."""
        return [f"{a} {b}".strip() for a, b in zip(self.texts, self.intervals or [""] * len(self.texts), strict=True)]


def columns_of(frame: pd.DataFrame) -> list[Column]:
    """Columns `X low` and `X high` become the interval of `X`."""
    series = [(printable(str(title)), values) for title, values in frame.infer_objects().items()]
    numeric = {title: values.to_numpy(float, na_value=np.nan) for title, values in series if _is_numeric(values)}
    bounded = [title for title in numeric if f"{title} low" in numeric and f"{title} high" in numeric]
    bounds = {f"{title} {side}" for title in bounded for side in ("low", "high")}
    columns = []
    for title, values in series:
        if title in bounds:
            continue
        if not _is_numeric(values):
            columns.append(Column(title, [_text(value) for value in values]))
            continue
        own = values.to_numpy(float, na_value=np.nan)
        decimals = _decimals(own, whole=pd.api.types.is_integer_dtype(values))
        column = Column(title, [_number(value, decimals) for value in own], own.tolist())
        if title in bounded:
            column.intervals = [
                f"[{_number(low, decimals)}, {_number(high, decimals)}]" if low < high else ""
                for low, high in zip(numeric[f"{title} low"], numeric[f"{title} high"], strict=True)
            ]
        columns.append(column)
    return columns


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def _is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(values) or pd.api.types.is_integer_dtype(values)


def _decimals(values: Array, whole: bool) -> int:
    """About four digits for the largest value; none for whole numbers, unless they may be scores of 0 and 1."""
    sizes = np.abs(values[np.isfinite(values)])
    largest = sizes.max(initial=0)
    if whole or (largest > 1 and (sizes % 1 == 0).all()):
        return 0
    return max(0, 3 - int(math.log10(max(1, largest))))


def _number(value: float, decimals: int) -> str:
    if math.isnan(value):
        return ""
    if abs(value) >= 1e12:
        return f"{value:.3g}"
    if value % 1 and abs(value) < 10 ** (1 - decimals):  # keep two digits of a small value
        return f"{value:.2g}"
    return f"{value:z,.{decimals}f}" if abs(value) >= 1e4 else f"{value:z.{decimals}f}"


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4g}"
    if value is None or value is pd.NA:
        return ""
    return printable(option_text(value) if isinstance(value, bool | np.bool_) else str(value))
