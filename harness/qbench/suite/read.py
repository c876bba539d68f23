"""Finding and reading suite files."""

import re
import tomllib
from pathlib import Path
from typing import Any

from qbench.errors import InputError, unknown

MAX_SUITE_BYTES = 16 << 20


def bundled_suites() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel holds a copy in the package; an editable install reads the checkout's.
    folder = package / "suites" if (package / "suites").is_dir() else package.parents[1] / "suites"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(suite: str | Path) -> Path:
    """A suite file, or a bundled suite by name."""
    path, bundled = Path(suite), bundled_suites()
    if path.is_file():
        return path
    if str(suite) in bundled:
        return bundled[str(suite)]
    if path.is_dir():
        raise InputError(f"{suite} is a folder; name a suite file")
    if path.suffix or len(path.parts) > 1:
        hint = f"; the bundled suite is {path.stem!r}" if path.stem in bundled else ""
        raise InputError(f"{suite}: no such suite file{hint}")
    raise InputError(unknown("suite", str(suite), bundled))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_SUITE_BYTES:
            raise InputError(f"{path}: a suite file may have {MAX_SUITE_BYTES >> 20} MiB; put data in a `file`")
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        raise InputError(f"{path}: not valid TOML: {error}" + (f": {line!r:.100}" if line else "")) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
