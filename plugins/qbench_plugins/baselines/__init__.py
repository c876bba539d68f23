"""The built-in baselines. Every public module here is imported to find them, so those import nothing heavy."""

from qbench import discover, hookimpl
from qbench.interfaces import Baseline


@hookimpl
def qbench_baselines() -> list[type[Baseline]]:
    return discover(__name__, Baseline)
