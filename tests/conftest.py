import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import qbench

settings.register_profile(
    "qbench", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("qbench")


@pytest.fixture
def data():
    """The folder of public data to check against, which is not part of the project."""
    folder = os.environ.get("QBENCH_TEST_DATA")
    if not folder:
        pytest.skip("QBENCH_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def run(tmp_path_factory):
    """Run a suite, given as keywords, in this process; return its rows."""

    def run(**suite):
        return list(qbench.run(suite, tmp_path_factory.mktemp("run"), jobs=0, report=False).rows())

    return run


@pytest.fixture
def cli(tmp_path):
    """Run the real command in a scratch folder."""

    def cli(*arguments, **options):
        command = [sys.executable, "-m", "qbench", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)

    return cli
