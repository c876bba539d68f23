"""Data sets as tables: CSV files as people save them, and the sets that come with scikit-learn."""

from qbench_plugins.problems._tables.bundled import BUNDLED_TARGET, BundledName, load_bundled
from qbench_plugins.problems._tables.cells import DecimalMark
from qbench_plugins.problems._tables.layout import MAX_BYTES, read_table
from qbench_plugins.problems._tables.table import DataTable

__all__ = ["BUNDLED_TARGET", "MAX_BYTES", "BundledName", "DataTable", "DecimalMark", "load_bundled", "read_table"]
