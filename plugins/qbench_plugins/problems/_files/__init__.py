"""Graphs, QUBOs and binary programs from the files in which they are published."""
