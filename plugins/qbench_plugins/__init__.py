"""The built-in components. They load through the `qbench` entry point, as any other plugin does."""
