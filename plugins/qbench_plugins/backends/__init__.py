"""The built-in backends. Every public module here is imported to find them, so those import nothing heavy."""

from qbench import discover, hookimpl
from qbench.interfaces import Backend


@hookimpl
def qbench_backends() -> list[type[Backend]]:
    return discover(__name__, Backend)
