import io

import pytest
from rich.console import Console

import qbench
from qbench.interfaces import Finding, Table
from qbench.registry import Registry
from qbench.report.analysis import publish


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Run a suite, given as keywords, without a report."""
    return lambda **suite: qbench.run(suite, tmp_path_factory.mktemp("run"), jobs=0, report=False)


@pytest.fixture(scope="session")
def analyse():
    """An analyzer's findings as one text, and its tables by the end of their titles."""

    def analyse(results, use, **options):
        outputs = list(Registry().create("analyzer", {"use": use, **options}).analyze(results))
        findings = " ".join(output.text for output in outputs if isinstance(output, Finding))
        return findings, {o.title.rpartition(": ")[2]: o.frame for o in outputs if isinstance(o, Table)}

    return analyse


@pytest.fixture(scope="session")
def printed():
    """Publish a run; return what a terminal shows."""

    def printed(results, *analyzers, width=80):
        console, registry = Console(file=io.StringIO(), width=width), Registry()
        publish(results, [registry.create("analyzer", analyzer) for analyzer in analyzers], console)
        return console.file.getvalue()

    return printed
