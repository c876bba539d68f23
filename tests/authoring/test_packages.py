"""Generated packages, installed in a scratch environment that sees this one's libraries and needs no network."""

import json
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.resources import files

import pytest
from hatchling.builders.wheel import WheelBuilder

import qbench
from qbench.authoring.scaffold import write_plugin, write_suite
from qbench.registry import KINDS, PLURALS, Registry

# The real command, several times in one process.
COMMANDS = """
import json, sys
from qbench.cli.main import main
for arguments in json.loads(sys.argv[1]):
    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit as done:
        assert not done.code, arguments
"""


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    root = tmp_path_factory.mktemp("scratch")
    venv.create(root / "env", symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": root / "env", "platbase": root / "env"})
    (root / paths["purelib"] / "outer.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    )
    for kind in KINDS:
        write_plugin(root / f"my-{kind}", kind, Registry())
        (wheel,) = WheelBuilder(str(root / f"my-{kind}")).build(directory=str(root / "dist"), versions=["standard"])
        with zipfile.ZipFile(wheel) as archive:  # all that installing a pure wheel takes
            archive.extractall(paths["purelib"])

    def python(*arguments):
        done = subprocess.run([f"{paths['scripts']}/python", *arguments], cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return root, python


def test_each_kind_is_listed_checked_and_run(scratch):
    root, python = scratch
    entries = "".join(f'[[{kind}]]\nuse = "my-{kind}"\n' for kind in KINDS)
    (root / "all.toml").write_text(f"[budget]\nevaluations = 5\n{entries}")
    commands = [["list"], *(["check", f"my-{kind}"] for kind in KINDS), ["run", "all.toml", "--out=all", "--jobs=2"]]
    commands += [["plan", f"my-{kind}/suite.toml"] for kind in KINDS]
    printed = python("-c", COMMANDS, json.dumps(commands))
    for kind in KINDS:
        assert f"  my-{kind} " in printed.partition(f"{PLURALS[kind]} ")[2]
        assert f"The {kind} my-{kind} conforms." in printed
    assert "Worst trials" in printed
    rows = list(qbench.load(root / "all").rows())
    assert {row["status"] for row in rows} == {"ok"}
    assert {row.get(kind) for row in rows for kind in KINDS} >= {f"my-{kind}" for kind in KINDS if kind != "analyzer"}


def test_a_generated_test_passes(scratch):
    assert "2 passed" in scratch[1]("-m", "pytest", "my-optimizer")


def test_types_are_shipped(scratch):
    assert all((files(package) / "py.typed").is_file() for package in ("qbench", "qbench_plugins"))
    assert "qbench_my_ansatz/py.typed" in zipfile.ZipFile(next(scratch[0].glob("dist/*ansatz*"))).namelist()


@pytest.mark.parametrize("name", ["cobyla", "plugins", "two words", "a.b", 'x"'])
def test_a_name_that_cannot_work_is_refused(tmp_path, name):
    with pytest.raises(qbench.InputError, match="name"):
        write_plugin(tmp_path / name, "optimizer", Registry())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["class", "2-opt", "optimizer", "qbench-walk", "My_Walk"])
def test_awkward_names_give_working_code(tmp_path, name):
    paths = write_plugin(tmp_path / name, "optimizer", Registry())
    assert Registry([path for path in paths if path.name == "__init__.py"]).find("optimizer", name)
    assert tomllib.loads(paths[0].read_text())["project"]["name"].count("qbench") == 1


def test_a_new_suite_works_and_nothing_is_overwritten(tmp_path):
    path = write_suite(tmp_path / "study")
    assert len(qbench.plan(path).trials) == 6 * (2 * 2 + 1) * 3
    with pytest.raises(qbench.InputError, match="already exists"):
        write_suite(path)
    with pytest.raises(qbench.InputError, match="already exists"):
        write_plugin(tmp_path.rename(tmp_path.with_name("taken")), "ansatz", Registry())
