"""The built-in optimizers. Every public module here is imported to find them, so those import nothing heavy."""

from qbench import discover, hookimpl
from qbench.interfaces import Optimizer


@hookimpl
def qbench_optimizers() -> list[type[Optimizer]]:
    return discover(__name__, Optimizer)
