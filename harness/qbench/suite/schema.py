"""A suite's own settings, and the validated suite."""

from __future__ import annotations

import json
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from qbench.hashing import digest
from qbench.interfaces import Analyzer, Component, InputFile
from qbench.results.thresholds import Gate

MAX_TRIALS = 1_000_000


class Budget(BaseModel):
    """Limits on one trial's training."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    evaluations: int | None = Field(None, ge=1)
    shots: int | None = Field(None, ge=1)
    seconds: float | None = Field(None, gt=0)
    gradient: Literal["shift", "adjoint"] = "shift"


@dataclass(frozen=True)
class Entry:
    """One component of a suite, after sweeps."""

    component: Any
    where: str
    """Its place in the suite, for messages."""
    title: str
    """Its label with the swept options, or else its name with the options as written."""
    position: tuple[int, int]
    """The group and table that it came from; the values of one sweep share it."""
    tune: bool = False
    tuned: tuple[str, ...] = ()
    """The options that tuning chooses, if this is one of its candidates."""

    @cached_property
    def digest(self) -> str:
        return digest(self.component.identity())

    @cached_property
    def digest_without_instances(self) -> str:
        """An instance's own hash covers its file, so a folder or a count of instances can grow and keep the ids."""
        covered = {key for key, value in self.component if key == "instances" or isinstance(value, InputFile)}
        return digest({key: value for key, value in self.component.identity().items() if key not in covered})

    @cached_property
    def columns(self) -> dict[str, Any]:
        """Its fields of a result row."""
        kind, component = self.component.kind, self.component
        options = {f"{kind}.{key}": brief(value) for key, value in component.options().items() if value is not None}
        label = {} if component.label is None else {f"{kind}.label": component.label}
        tuned = {f"{kind}.tuned": list(self.tuned)} if self.tuned else {}
        return {kind: component.name, f"{kind}.title": self.title, **label, **options, **tuned}


@dataclass(frozen=True)
class Group:
    problems: list[Entry]
    ansatze: list[Entry]
    optimizers: list[Entry]
    """Empty if each ansatz is to pick its own."""
    backends: list[Entry]
    budget: Budget


@dataclass(frozen=True)
class Suite:
    name: str
    source: str
    """The file, for messages."""
    folder: Path
    """What its paths are relative to."""
    description: str
    seeds: list[int]
    groups: list[Group]
    baselines: list[Entry]
    analyzers: list[Analyzer]
    gate: Gate
    timeout: float | None
    """Seconds after which a trial is killed."""
    data: dict[str, Any]
    """As written, after `--set`, as JSON data."""


def option_words(component: Component, keys: Container[str]) -> list[str]:
    """Those options as `key=value`."""
    values = ((key, brief(value)) for key, value in component.written().items() if key in keys)
    return [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in values]


def brief(value: Any) -> Any:
    """A long list stands in every row as its length and hash; the stored suite has it whole."""
    return f"{len(value)} values ({digest(value)[:8]})" if isinstance(value, list) and len(value) > 200 else value
