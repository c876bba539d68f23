"""The store: one SQLite file a run, with no pickles. This module has its layout, and reads it."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic_core import from_json

from qbench.circuit import Array
from qbench.errors import InputError
from qbench.results.record import FAILURES, Record

FORMAT = 1
FILE_NAME = "run.sqlite"
_APPLICATION = int.from_bytes(b"qbch")

# Attempts are only ever added. `current` names those that make up the result, so a stale one is kept but never read.
SCHEMA = f"""
PRAGMA application_id={_APPLICATION};
PRAGMA user_version={FORMAT};
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE instances (instance TEXT PRIMARY KEY, details TEXT NOT NULL);
CREATE TABLE reference (stamp TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE attempts (
    attempt INTEGER PRIMARY KEY, trial TEXT NOT NULL, stamp TEXT NOT NULL, status TEXT NOT NULL,
    recorders TEXT NOT NULL, row TEXT NOT NULL, traceback TEXT
);
CREATE INDEX attempts_of_trial ON attempts (trial);
CREATE TABLE arrays (
    attempt INTEGER NOT NULL, name TEXT NOT NULL, dtype TEXT NOT NULL, shape TEXT NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (attempt, name)
);
CREATE INDEX arrays_by_name ON arrays (name);
CREATE TABLE current (position INTEGER PRIMARY KEY, attempt INTEGER NOT NULL UNIQUE, tuning INTEGER NOT NULL);
CREATE VIEW trials AS SELECT * FROM current JOIN attempts USING (attempt);
"""


def connect(folder: Path) -> sqlite3.Connection:
    """Open a run's file, if it is a store that this version understands."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {FILE_NAME}")
    try:
        db = sqlite3.connect(path, timeout=60)
        ((application, version),) = db.execute("SELECT * FROM pragma_application_id, pragma_user_version")
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be read as a store: {error}") from None
    if application == _APPLICATION and version <= FORMAT:
        return db
    db.close()
    if application != _APPLICATION:
        raise InputError(f"{path} is not a qbench store")
    raise InputError(f"{path} has store format {version}, and this qbench reads up to {FORMAT}; upgrade qbench")


class Store:
    """A reader. Any number can be open while a run writes."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._db = folder, connect(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise InputError(f"{self._folder / FILE_NAME} cannot be read as a store: {error}") from None

    def meta(self) -> dict[str, Any]:
        return {key: from_json(value) for key, value in self._db.execute("SELECT key, value FROM meta")}

    def instances(self) -> dict[str, dict[str, Any]]:
        return {key: from_json(value) for key, value in self._db.execute("SELECT instance, details FROM instances")}

    def rows(self, tuning: bool = False) -> Iterator[dict[str, Any]]:
        query = "SELECT row FROM trials WHERE tuning = ? ORDER BY position"
        return (from_json(row) for (row,) in self._db.execute(query, (tuning,)))

    def statuses(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT status, count(*) FROM trials GROUP BY status"))

    def first_failure(self) -> str | None:
        query = "SELECT trial FROM trials WHERE status IN (?, ?) ORDER BY position LIMIT 1"
        return next((trial for (trial,) in self._db.execute(query, FAILURES)), None)

    def record(self, prefix: str) -> Record:
        """The trial whose id starts so."""
        query = "SELECT trial, row, traceback FROM trials WHERE trial >= ?1 AND trial < ?1 || '~' LIMIT 2"
        found = self._db.execute(query, (prefix,)).fetchall()
        if len(found) != 1:
            which = "several trials whose ids start with" if found else "no trial"
            raise InputError(f"{self._folder} has {which} {prefix!r}; `qbench export` lists the ids")
        ((trial, row, traceback),) = found
        return Record(from_json(row), {name: array for _, name, array in self.arrays("trial = ?", trial)}, traceback)

    def arrays(self, condition: str, value: str) -> Iterator[tuple[str, str, Array]]:
        """(trial, name, array) where `condition`, which is SQL with one parameter, holds."""
        query = f"SELECT trial, name, dtype, shape, data FROM trials JOIN arrays USING (attempt) WHERE {condition}"
        for trial, name, dtype, shape, data in self._db.execute(query, (value,)):
            yield trial, name, np.frombuffer(data, dtype).reshape(from_json(shape))
