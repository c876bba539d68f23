"""Finding components: pluggy registers them, the built-in ones exactly as a third party's."""

from __future__ import annotations

import inspect
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy
from pydantic import ValidationError

from qbench.errors import InputError, unknown
from qbench.interfaces import Analyzer, Ansatz, Backend, Baseline, Component, Optimizer, Problem

if TYPE_CHECKING:
    from qbench.results import Results

hookspec = pluggy.HookspecMarker("qbench")
hookimpl = pluggy.HookimplMarker("qbench")

KINDS: dict[str, type[Component]] = {
    base.kind: base for base in (Problem, Ansatz, Optimizer, Backend, Baseline, Analyzer)
}
PLURALS = {kind: "ansatze" if kind == "ansatz" else kind + "s" for kind in KINDS}

_C = TypeVar("_C")


class Hooks:
    """One registration hook a kind, each returning classes; and observers, called in the main process."""

    @hookspec
    def qbench_problems(self) -> Iterable[type[Problem]] | None: ...

    @hookspec
    def qbench_ansatze(self) -> Iterable[type[Ansatz]] | None: ...

    @hookspec
    def qbench_optimizers(self) -> Iterable[type[Optimizer]] | None: ...

    @hookspec
    def qbench_backends(self) -> Iterable[type[Backend]] | None: ...

    @hookspec
    def qbench_baselines(self) -> Iterable[type[Baseline]] | None: ...

    @hookspec
    def qbench_analyzers(self) -> Iterable[type[Analyzer]] | None: ...

    @hookspec
    def qbench_run_started(self, name: str, folder: Path, trials: int) -> None:
        """`trials` is the number still to run."""

    @hookspec
    def qbench_trial_finished(self, row: Mapping[str, Any]) -> None:
        """Called once the row is stored."""

    @hookspec
    def qbench_run_finished(self, results: Results) -> None: ...


def discover(module_name: str, base: type[_C]) -> list[type[_C]]:
    """The named subclasses of `base` in a module, or in a package's public modules and subpackages."""
    root = sys.modules[module_name]
    children = [child.name for child in pkgutil.iter_modules(getattr(root, "__path__", []))]
    modules = [root, *(import_module(f"{module_name}.{child}") for child in children if not child.startswith("_"))]
    classes = (cls for module in modules for _, cls in inspect.getmembers(module, inspect.isclass))
    own = (cls for cls in classes if f"{cls.__module__}.".startswith(f"{module_name}."))
    return list(dict.fromkeys(cls for cls in own if issubclass(cls, base) and "name" in vars(cls)))


class Registry:
    """The components of the installed plugins, and of single plugin `files`."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.files = [Path(file).absolute() for file in files]
        self.manager = pluggy.PluginManager("qbench")
        self.manager.add_hookspecs(Hooks)
        for entry in entry_points(group="qbench"):
            self.manager.register(entry.load(), entry.value)
        self._classes: dict[str, dict[str, type[Component]]] = {}

    def classes(self, kind: str) -> dict[str, type[Component]]:
        if kind not in self._classes:
            found = getattr(self.manager.hook, f"qbench_{PLURALS[kind]}")()
            self._classes[kind] = {cls.name: cls for classes in found for cls in classes}
        return self._classes[kind]

    def find(self, kind: str, name: object) -> type[Component]:
        classes = self.classes(kind)
        if not isinstance(name, str) or name not in classes:
            raise InputError(unknown(kind, name, classes))
        return classes[name]

    def create(self, kind: str, spec: Any, folder: Path | None = None) -> Any:
        """A component from a name, a table with `use`, or an instance. Files are relative to `folder`."""
        if isinstance(spec, KINDS[kind]):
            return spec
        cls, options = self.split(kind, spec)
        try:
            return cls.model_validate(options, context={"registry": self, "folder": folder})
        except ValidationError as error:
            raise InputError(explain(error, cls.model_fields)) from None

    def split(self, kind: str, spec: Any) -> tuple[type[Component], dict[str, Any]]:
        """The class that a name or table means, and the options given."""
        if isinstance(spec, str):
            return self.find(kind, spec), {}
        if not isinstance(spec, Mapping):
            raise InputError(f"expected a name or a table with `use`, got {spec!r}")
        if "use" not in spec:
            raise InputError(f"`use` is missing; it names the {kind}: one of {', '.join(sorted(self.classes(kind)))}")
        return self.find(kind, spec["use"]), {key: value for key, value in spec.items() if key != "use"}


def explain(error: ValidationError, valid: Iterable[str]) -> str:
    """One line on the first thing wrong: the option, the requirement and what it got."""
    problems = error.errors()
    for problem in problems:  # a typo also makes a required option look missing
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            return unknown("option", problem["loc"][0], valid)
    first = problems[0]
    if not first["loc"]:
        return first["msg"].removeprefix("Value error, ")
    option = first["loc"][0]
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return f"option {option!r} is required"
    same = [problem for problem in problems if problem["loc"][:1] == (option,)]
    for problem in same:
        if problem["type"] == "value_error":
            return f"{option}: {problem['msg'].removeprefix('Value error, ')}"
        if problem["type"] == "extra_forbidden":
            return f"{option}: unknown key {problem['loc'][-1]!r}"
    needs = dict.fromkeys(problem["msg"].removeprefix("Input should be ") for problem in same)
    verb = " should be" if first["msg"].startswith("Input should be ") else ":"
    return f"{option}{verb} {' or '.join(needs)}, got {first['input']!r:.80}"
