"""What the tests of running share."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import qbench

TROUBLES = Path(__file__).with_name("troubles.py")
HOW_IT_RAN = {"executor", "jobs", "threads", "cpu"}


def suite(**changes):
    return {
        "name": "study",
        "problem": [{"use": "maxcut", "graph": "regular", "degree": 3, "nodes": 8, "instances": 2}],
        "ansatz": [{"use": "qaoa"}],
        "budget": {"evaluations": 20},
        "analyzer": [{"use": "summary"}],
    } | changes


def write_suite(path, data):
    def text(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {text(item)}" for key, item in value.items()) + "}"
        return f"[{', '.join(map(text, value))}]" if isinstance(value, list) else json.dumps(value)

    path.write_text("".join(f"{key} = {text(value)}\n" for key, value in data.items()))
    return path


def run_here(data, out, **options):
    return qbench.run(data, out, **{"jobs": 0, "report": False} | options)


def without_times(results):
    """Every row and array of a run, less its times and how it ran."""
    found = []
    for row in results.rows():
        arrays = results.arrays(row["trial"])
        if "trace" in arrays:
            arrays["trace"] = arrays["trace"][:, [0, 1, 3, 4]]
        fields = {key: value for key, value in row.items() if not key.endswith("_s") and key not in HOW_IT_RAN}
        found.append((fields, {name: array.tolist() for name, array in arrays.items()}))
    return found


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def stored(folder):
    return sum(qbench.load(folder).statuses().values()) if (folder / "run.sqlite").exists() else 0


def alive(processes):
    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if runs(process)]


@contextmanager
def started(folder, *arguments, **options):
    """A Python process that is killed at the end, with all that it has started."""
    command = [sys.executable, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with psutil.Popen(command, cwd=folder, text=True, **options) as process:
        try:
            yield process
        finally:
            for each in [*process.children(recursive=True), process] if alive([process]) else ():
                with suppress(psutil.NoSuchProcess):
                    each.kill()
