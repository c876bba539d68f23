"""What a run records about where it came from."""

import platform
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, entry_points, version
from pathlib import Path
from typing import Any

from qbench.interfaces import InputFile
from qbench.interfaces.machine import cores, memory_limit
from qbench.suite.plan import Plan

_PACKAGES = "numpy numba scipy nlopt cma networkx scikit-learn qiskit qiskit-aer qiskit-ibm-runtime cirq-core qsimcirq"


def describe_run(plan: Plan) -> dict[str, Any]:
    suite = plan.suite
    entries = {id(entry): entry for cell in plan.cells for entry in cell.trials[0].entries}.values()
    options = (value for entry in entries for _, value in entry.component)
    return {
        "name": suite.name,
        "description": suite.description,
        "started": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "suite": suite.data,
        "analyzers": [{"use": analyzer.name} | analyzer.written() for analyzer in plan.analyzers],
        "gate": suite.gate.model_dump(),
        "planned_trials": sum(len(cell.trials) for cell in plan.cells),
        "files": {value.written: value.digest for value in options if isinstance(value, InputFile)},
        "versions": versions(),
        "machine": machine(),
        "git": _git(Path(suite.source).parent),
    }


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    plugins = sorted({entry.dist.name for entry in entry_points(group="qbench") if entry.dist})
    for name in (*plugins, *_PACKAGES.split()):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def machine() -> dict[str, Any]:
    from llvmlite.binding import get_host_cpu_name

    return {
        "system": platform.system(),
        "architecture": platform.machine(),
        "cpu": get_host_cpu_name(),
        "cores": cores(),
        "memory_gib": round(memory_limit() / 2**30),
    }


def _git(folder: Path) -> str | None:
    """The commit of the repository that holds the suite."""
    with suppress(OSError):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip() or None
    return None
