import numpy as np
import pandas as pd
import pytest

import qbench


@pytest.fixture
def results(tmp_path_factory):
    """Like `run`, but returns the stored run; a single table needs no list around it."""

    def results(**suite):
        kinds = ("problem", "ansatz", "optimizer", "backend", "baseline", "analyzer")
        suite = {key: [value] if key in kinds and isinstance(value, dict) else value for key, value in suite.items()}
        stored = qbench.run(suite, tmp_path_factory.mktemp("run"), jobs=0, report=False)
        assert [row["reason"] or row.get("analyzer_error") for row in stored.rows()] == [None] * len(stored.frame())
        return stored

    return results


@pytest.fixture
def blobs():
    """A frame of well separated classes, with columns a, b and y."""

    def blobs(labels=("cat", "dog"), rows=60, seed=0):
        rng, codes = np.random.default_rng(seed), np.arange(rows) % len(labels)
        a, b = rng.normal(0, 0.3, (2, rows)) + 3 * np.array([codes % 2, codes // 2 + codes % 2])
        return pd.DataFrame({"a": a.round(6), "b": (100 * b).round(6), "y": np.array(labels)[codes]})

    return blobs


@pytest.fixture
def table(tmp_path):
    """Save a frame, and return the problem that reads it."""

    def table(frame, name="rows.csv", **options):
        frame.to_csv(tmp_path / name, index=False)
        return {"use": "classification", "file": str(tmp_path / name), "target": "y", **options}

    return table
