"""The built-in ansatze. Every public module here is imported to find them, so those import nothing heavy."""

from qbench import discover, hookimpl
from qbench.interfaces import Ansatz


@hookimpl
def qbench_ansatze() -> list[type[Ansatz]]:
    return discover(__name__, Ansatz)
