"""The store: one SQLite file a run, with one writer and no pickles."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic_core import from_json, to_json

from qbench.circuit import Array
from qbench.errors import InputError
from qbench.results.record import Record

FORMAT = 1
FILE_NAME = "run.sqlite"

_SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE instances (instance TEXT PRIMARY KEY, details TEXT NOT NULL);
CREATE TABLE trials (trial TEXT PRIMARY KEY, position INTEGER NOT NULL, row TEXT NOT NULL, traceback TEXT);
CREATE TABLE arrays (
    trial TEXT NOT NULL, name TEXT NOT NULL, dtype TEXT NOT NULL, shape TEXT NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (trial, name)
);
"""


class Store:
    def __init__(self, connection: sqlite3.Connection, writing: bool) -> None:
        self._db, self._writing = connection, writing

    @classmethod
    def create(cls, folder: Path, meta: Mapping[str, Any]) -> Store:
        if (folder / FILE_NAME).exists():
            raise InputError(f"{folder} already holds a run; pass --resume to continue it, or choose another --out")
        folder.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(folder / FILE_NAME)
        db.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA user_version={FORMAT}; {_SCHEMA}")
        with db:
            db.executemany("INSERT INTO meta VALUES (?, ?)", [(key, _json(value)) for key, value in meta.items()])
        return cls(db, True)

    @classmethod
    def open(cls, folder: Path) -> Store:
        if not (folder / FILE_NAME).is_file():
            raise InputError(f"{folder} is not a run folder: it has no {FILE_NAME}")
        return cls(sqlite3.connect(folder / FILE_NAME), False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._writing:  # back to one file, which also opens from a read-only folder
            self._db.execute("PRAGMA journal_mode=DELETE")
        self._db.close()

    def add_instance(self, instance: str, details: Mapping[str, Any]) -> None:
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO instances VALUES (?, ?)", (instance, _json(details)))

    def add(self, position: int, record: Record) -> None:
        trial = record.row["trial"]
        arrays = [(trial, name, a.dtype.str, json.dumps(a.shape), a.tobytes()) for name, a in record.arrays.items()]
        with self._db:
            self._db.execute(
                "INSERT INTO trials VALUES (?, ?, ?, ?)", (trial, position, _json(record.row), record.traceback)
            )
            self._db.executemany("INSERT INTO arrays VALUES (?, ?, ?, ?, ?)", arrays)

    def meta(self) -> dict[str, Any]:
        return {key: from_json(value) for key, value in self._db.execute("SELECT key, value FROM meta")}

    def instances(self) -> dict[str, dict[str, Any]]:
        return {key: from_json(value) for key, value in self._db.execute("SELECT instance, details FROM instances")}

    def rows(self) -> Iterator[dict[str, Any]]:
        return (from_json(row) for (row,) in self._db.execute("SELECT row FROM trials ORDER BY position"))

    def arrays(self, column: str, value: str) -> Iterator[tuple[str, str, Array]]:
        """(trial, name, array) where `column`, which is "trial" or "name", has that value."""
        query = f"SELECT trial, name, dtype, shape, data FROM arrays WHERE {column} = ?"
        for trial, name, dtype, shape, data in self._db.execute(query, (value,)):
            yield trial, name, np.frombuffer(data, dtype).reshape(from_json(shape))


def _json(value: Any) -> str:
    return to_json(value, inf_nan_mode="null", fallback=lambda number: number.tolist()).decode()
