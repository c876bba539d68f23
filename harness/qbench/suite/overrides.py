"""`--set PATH=VALUE`."""

import tomllib
from collections.abc import Iterable
from typing import Any

from qbench.errors import InputError, unknown
from qbench.interfaces import Component
from qbench.registry import KINDS, Registry

_SETTINGS = ("name", "description", "seeds", "timeout")
_TABLES = ("budget", "gate")


def apply_overrides(data: dict[str, Any], overrides: Iterable[str], registry: Registry) -> None:
    """Change `data` in place; its entries must already be lists of tables or instances."""
    for override in overrides:
        path, equals, text = override.partition("=")
        try:
            if not equals:
                raise InputError("expected PATH=VALUE, such as ansatz.depth=4")
            _apply(data, path.strip(), parse_value(text.strip()), registry)
        except InputError as error:
            raise InputError(f"--set {override}: {error}") from None


def parse_value(text: str) -> Any:
    """A TOML value; anything else is a string, so names need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _apply(data: dict[str, Any], path: str, value: Any, registry: Registry) -> None:
    head, _, rest = path.partition(".")
    scopes = [data, *data.get("group", [])]
    if head in _SETTINGS and not rest:
        data[head] = value
    elif head in _TABLES and rest:
        data.setdefault(head, {})
        for scope in scopes:
            if isinstance(scope.get(head), dict):
                scope[head][rest] = value
    elif head in KINDS and rest:
        if head == "backend" and not data.get(head):
            data[head] = [{"use": "statevector"}]
        _set_option([e for scope in scopes for e in scope.get(head, [])], head, rest, value, registry)
    elif head in (*_TABLES, *KINDS):
        raise InputError(f"name an option, as in {head}.OPTION=VALUE")
    else:
        raise InputError(unknown("setting", path, [*_SETTINGS, *_TABLES, *KINDS]))


def _set_option(entries: list[Any], kind: str, path: str, value: Any, registry: Registry) -> None:
    label, _, option = path.rpartition(".")
    tables = [entry for entry in entries if not isinstance(entry, Component)]
    if not tables:
        raise InputError(f"the suite has no [[{kind}]]")
    if label:
        names = [str(table.get("label", table.get("use"))) for table in tables]
        if label not in names:
            raise InputError(unknown(f"{kind} label", label, set(names)))
        tables = [table for table, name in zip(tables, names, strict=True) if name == label]
    options = [{"use", "tune", *registry.split(kind, table)[0].model_fields} for table in tables]
    if not any(option in valid for valid in options):
        raise InputError(unknown(f"{kind} option", option, set().union(*options)))
    for table, valid in zip(tables, options, strict=True):
        if option in valid:
            table[option] = value
