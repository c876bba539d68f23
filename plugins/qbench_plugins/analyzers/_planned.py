"""What varies in a plan, for choosing default analyzers."""

from collections.abc import Mapping, Sequence
from typing import Any

Planned = Sequence[Mapping[str, Any]]

METHOD = ("ansatz.title", "optimizer.title", "backend.title")


def distinct(planned: Planned, *fields: str) -> int:
    """How many combinations of the fields there are, among rows that have any of them."""
    return len({tuple(map(row.get, fields)) for row in planned} - {(None,) * len(fields)})
