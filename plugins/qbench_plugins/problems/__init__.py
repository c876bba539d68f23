"""The built-in problems. Every public module here is imported to find them, so those import nothing heavy."""

from qbench import discover, hookimpl
from qbench.interfaces import Problem


@hookimpl
def qbench_problems() -> list[type[Problem]]:
    return discover(__name__, Problem)
