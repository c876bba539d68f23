"""Showing what analyzers find, in the terminal and as a page."""
