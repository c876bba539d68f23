"""Expanding one table of a suite into entries."""

import json
import math
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from qbench.errors import InputError
from qbench.interfaces import Component
from qbench.registry import Registry
from qbench.suite.schema import MAX_TRIALS, Entry, brief


def expand_entry(kind: str, spec: Any, position: tuple[int, int], registry: Registry, folder: Path) -> list[Entry]:
    """An entry for each combination of the swept options."""
    group, index = position
    where = (f"[[group]] {group}, " if group else "") + f"[[{kind}]] {index + 1}"
    if isinstance(spec, Component):
        component = registry.create(kind, spec)
        return [Entry(component, f"{where} ({component.name})", _title(component, []), position)]
    if isinstance(spec.get("use"), list):
        if not spec["use"]:
            raise InputError(f"{where}: use is an empty list")
        return [e for use in spec["use"] for e in expand_entry(kind, {**spec, "use": use}, position, registry, folder)]
    try:
        cls, options = registry.split(kind, spec)
        where += f" ({cls.name})"
        tune = options.pop("tune", False)
        if not isinstance(tune, bool):
            raise InputError(f"tune should be true or false, got {tune!r}")
        swept = _swept(cls, options, registry, folder)
        if math.prod(len(options[key]) for key in swept) > MAX_TRIALS:
            raise InputError(f"its sweeps pass the limit of {MAX_TRIALS:,} trials")
        components = [
            registry.create(kind, {"use": cls.name} | options | dict(zip(swept, values, strict=True)), folder)
            for values in product(*(options[key] for key in swept))
        ]
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return [Entry(component, where, _title(component, swept), position, tune) for component in components]


def _swept(cls: type[Component], options: dict[str, Any], registry: Registry, folder: Path) -> list[str]:
    """The options whose list is not valid as one value."""
    try:
        cls.model_validate(options, context={"registry": registry, "folder": folder})
    except ValidationError as error:
        # A validator's own complaint is about the list's content, unless the option takes no list at all.
        refused = {
            problem["loc"][0]
            for problem in error.errors()
            if problem["loc"] and (problem["type"] != "value_error" or not _takes_list(cls, problem["loc"][0]))
        }
        swept = [key for key, value in options.items() if isinstance(value, list) and key in refused]
        swept = [key for key in swept if _could_be_sweep(cls, key, options[key])]
        for key in swept:
            if not options[key]:
                raise InputError(f"{key} is an empty list") from None
        return swept
    return []


def _takes_list(cls: type[Component], option: str | int) -> bool:
    field = cls.model_fields.get(str(option))
    return field is not None and "list[" in str(field.annotation).lower()


def _could_be_sweep(cls: type[Component], option: str, values: list[Any]) -> bool:
    """A list option's faulty list is reported as it stands; only a list of its lists, or of names, is a sweep."""
    if option not in cls.model_fields:
        return False
    if not _takes_list(cls, option):
        return True
    nested = str(cls.model_fields[option].annotation).lower().count("list[list[")
    if nested:
        return bool(values) and all(isinstance(v, list) and all(isinstance(w, list) for w in v) for v in values)
    return any(isinstance(value, list | str | dict) for value in values)


def _title(component: Component, swept: list[str]) -> str:
    written = component.written()
    shown = written if component.label is None else {key: written[key] for key in written if key in swept}
    texts = (f"{key}={v if isinstance(v := brief(value), str) else json.dumps(v)}" for key, value in shown.items())
    return " ".join([component.name if component.label is None else component.label, *texts])
