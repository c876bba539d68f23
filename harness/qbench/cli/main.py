"""The `qbench` command."""

import gc
import pkgutil
import sys
from importlib import import_module

import typer

from qbench.cli import commands
from qbench.errors import InputError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Benchmark variational quantum algorithms.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main() -> None:
    try:
        build_app()(prog_name="qbench")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # a full disk, or a lost worker: the input was good
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # or Python spends a third of a second searching the libraries for garbage as it exits
