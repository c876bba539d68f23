"""A classifier's loss and gradient as the rows grow: `pytest tests/benchmarks/test_classifier_rows.py`."""

import tracemalloc

import numpy as np
import pytest

import qbench


@pytest.mark.parametrize("rows", [6000, 60_000, 600_000])
@pytest.mark.parametrize("ansatz", ["vqc", "qnn", "reuploading"])
def test_gradient(benchmark, ansatz, rows):
    problem = {"use": "circles", "train_rows": rows}
    f = qbench.objective(problem, ansatz)
    theta = np.linspace(0.1, 1, f.size)
    benchmark.group = ansatz
    benchmark.pedantic(f.value_and_grad, (theta,), rounds=15, warmup_rounds=2)

    tracemalloc.start()
    qbench.objective(problem, ansatz).value_and_grad(theta)
    benchmark.extra_info["peak_bytes"] = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
