"""Stored results, and what is computed from them."""

from qbench.results.results import Results

__all__ = ["Results"]
