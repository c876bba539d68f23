import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from runs.support import run_here, suite

import qbench
from qbench.interfaces import Answer, Baseline

SAMPLE = Path(__file__).with_name("format-1")


def test_the_sample_of_format_1_opens():
    results = qbench.load(SAMPLE)
    circuit, baseline = results.rows()
    assert results.name == "triangle"
    assert (circuit["ansatz"], circuit["optimum"], circuit["evaluations"]) == ("qaoa", 10, 10)
    assert (baseline["baseline"], baseline["expected_value"]) == ("exact", 10)
    assert results.arrays(circuit["trial"])["trace"][-1, 0] == 10
    assert results.instances()[circuit["instance"]]["variables"] == 3
    assert results.frame()["status"].tolist() == ["ok", "ok"]


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    path = Path(shutil.copy(SAMPLE / "run.sqlite", tmp_path))
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version=2")
    before = path.read_bytes()
    for use in (qbench.load, lambda folder: run_here(suite(), folder, resume=True)):
        with pytest.raises(qbench.InputError, match=r"format 2.*upgrade qbench"):
            use(tmp_path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"not a database" * 20, (SAMPLE / "run.sqlite").read_bytes()[:9000]], ids=len)
def test_a_file_that_is_no_whole_store_is_refused(tmp_path, content):
    (tmp_path / "run.sqlite").write_bytes(content)
    for use in (qbench.load, lambda folder: run_here(suite(), folder, resume=True)):
        with pytest.raises(qbench.InputError, match="store"):
            use(tmp_path)


def test_numpy_values_are_stored_and_other_objects_fail_their_trial_alone(tmp_path):
    class Extra(Baseline):
        name = "extra"
        storable: bool

        def solve(self, task, rng):
            value = [np.float32(0.5), np.nan, np.arange(2)] if self.storable else object()
            return Answer(np.zeros((1, task.size)), {"extra": value})

    data = {"problem": {"use": "maxcut", "edges": [[0, 1]]}, "baseline": [Extra(storable=False), Extra(storable=True)]}
    bad, good = run_here(data, tmp_path).rows()
    assert "only JSON data" in bad["reason"]
    assert good["extra"] == [0.5, None, [0, 1]]


def test_a_frame_built_in_parts_equals_one_built_whole(tmp_path, monkeypatch):
    problems = [{"use": "maxcut", "edges": [[0, 1, weight]]} for weight in (-1, 1)]  # only one has a ratio
    results = run_here(suite(problem=problems, baseline="random", seeds=2), tmp_path)
    monkeypatch.setattr("qbench.results.results._ROWS_AT_ONCE", 2)
    pd.testing.assert_frame_equal(results.frame(), pd.DataFrame(results.rows()))
