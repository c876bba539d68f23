"""The built-in analyzers. Every public module here is imported to find them, so those import nothing heavy."""

from qbench import discover, hookimpl
from qbench.interfaces import Analyzer


@hookimpl
def qbench_analyzers() -> list[type[Analyzer]]:
    return discover(__name__, Analyzer)
