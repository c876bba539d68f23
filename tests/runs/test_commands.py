import subprocess
import sys

import numpy as np
import pytest
from runs.support import run_here, suite, write_suite

import qbench
from qbench.interfaces import Ansatz


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "qbench", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "numba", "pandas", "qiskit", "cirq", "qbench_plugins"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "problem.nodes=60"], "of memory"),
        (["--out", "s.toml"], "cannot be used as a run folder"),
        (["--jobs", 0, "--set", "timeout=5"], "needs workers"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(tmp_path, cli, arguments, message):
    done = cli("run", write_suite(tmp_path / "s.toml", suite()), *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["s.toml"]


def test_plan_shows_sizes_bounds_and_notes(tmp_path, cli):
    backends = [{"use": "statevector", "shots": 100}, {"use": "lightcone"}]
    done = cli("plan", write_suite(tmp_path / "s.toml", suite(seeds=3, backend=backends, optimizer="spsa")))
    assert done.returncode == 0, done.stderr
    assert "12 trials, 2 instances, 3 seeds" in done.stdout
    sampled = next(line for line in done.stdout.splitlines() if line.lstrip().startswith("statevector"))
    assert sampled.split()[-2:] == ["120", "12,000"]
    assert f"lightcone: {qbench.plan(suite(backend='lightcone')).cells[0].shape.note}" in done.stdout


def test_training_and_scoring_on_two_backends_are_accounted_apart(tmp_path):
    scorer = {"use": "statevector", "shots": 4000}
    data = suite(backend=[{"use": "lightcone", "score": scorer}, {"use": "statevector"}], optimizer="none")
    apart, exact = list(run_here(data, tmp_path).rows())[:2]
    assert (apart["shots"], apart["circuits"]) == (0, exact["circuits"])
    assert (apart["score_backend"], apart["score_circuits"], apart["score_shots"]) == ("statevector", 1, 4000)
    assert 0 < apart["score_compile_s"] < apart["score_s"]
    assert 0 < abs(apart["p_optimal"] - exact["p_optimal"]) < 0.04
    assert not apart["deterministic"]


def test_the_objective_has_the_closed_form_of_one_edge():
    f = qbench.objective({"use": "maxcut", "edges": [[0, 1]]}, "qaoa")
    gamma, beta = 0.7, 0.3
    value, gradient = f.value_and_grad([gamma, beta])
    assert f.size == 2
    assert value == pytest.approx(-np.sin(4 * beta) * np.sin(gamma) / 2)
    assert gradient[0] == pytest.approx(-np.sin(4 * beta) * np.cos(gamma) / 2)
    assert f.batch([[gamma, beta], [0, 0]]) == pytest.approx([f([gamma, beta]), 0])


def test_an_ansatz_that_raises_fails_its_own_trials_and_plan_says_so(tmp_path):
    class Broken(Ansatz):
        name = "broken"

        def build(self, task, preparation):
            raise KeyError("gate")

    data = suite(ansatz=[Broken(), "qaoa"])
    assert "KeyError: 'gate'" in qbench.plan(data).faults[0]
    assert run_here(data, tmp_path).statuses() == {"ok": 2, "failed": 2}


def test_a_reader_that_leaves_stops_neither_the_run_nor_its_report(tmp_path):
    command = [sys.executable, "-m", "qbench", "run", write_suite(tmp_path / "s.toml", suite()), "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert (tmp_path / "out" / "report.html").is_file()
