"""What one trial leaves."""

from dataclasses import dataclass, field
from typing import Any

from qbench.circuit import Array


@dataclass
class Record:
    row: dict[str, Any]
    arrays: dict[str, Array] = field(default_factory=dict)
    traceback: str | None = None
