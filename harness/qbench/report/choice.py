"""Which analyzers to run over a stored run."""

import logging
from typing import Any

from qbench.errors import InputError
from qbench.interfaces import Analyzer
from qbench.registry import Registry
from qbench.results import Results
from qbench.suite.read import locate, read_toml
from qbench.suite.sweeps import expand_entry


def stored_analyzers(results: Results, registry: Registry) -> list[Analyzer]:
    """The run's own. One whose plugin is not here is left out, with a warning."""
    analyzers = []
    for table in results.meta["analyzers"]:
        try:
            analyzers.append(registry.create("analyzer", table))
        except InputError as error:
            logging.getLogger("qbench").warning("left out analyzer %s: %s", table["use"], error)
    return analyzers


def analyzers_in(suite: str, registry: Registry) -> list[Analyzer]:
    """Those of a suite file, of which nothing else is read: its data need not be here."""
    path = locate(suite)
    tables: Any = read_toml(path).get("analyzer", [])
    tables = [
        {"use": item} if isinstance(item, str) else item for item in (tables if isinstance(tables, list) else [tables])
    ]
    if not tables:
        raise InputError(f"{path}: there is no [[analyzer]]; leave out --suite to use the run's own")
    if not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: analyzer should be tables that each start with [[analyzer]]")
    try:
        entries = [
            entry
            for index, table in enumerate(tables)
            for entry in expand_entry("analyzer", table, (0, index), registry, path.parent.absolute())
        ]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return [entry.component for entry in entries]
