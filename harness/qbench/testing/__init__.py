"""Conformance checks for each kind of component: what `qbench check` runs, for use in a plugin's own tests."""

from qbench.testing.conformance import Outcome, assert_conforms, check

__all__ = ["Outcome", "assert_conforms", "check"]
