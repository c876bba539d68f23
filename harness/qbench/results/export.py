"""A run's rows in other formats."""

import csv
import json
from typing import Any, TextIO

from qbench.results.results import Results


def write_json(results: Results, file: TextIO) -> None:
    file.write("[")
    for index, row in enumerate(results.rows()):
        file.write(("," if index else "") + "\n" + json.dumps(row))
    file.write("\n]\n")


def write_csv(results: Results, file: TextIO) -> None:
    writer = csv.DictWriter(file, list({key: None for row in results.rows() for key in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: csv_cell(value) for key, value in row.items()} for row in results.rows())


def csv_cell(value: Any) -> Any:
    """Lists as JSON, and an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, list | dict):
        return json.dumps(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
