"""From a circuit to routines for the kernels. Structure is found in the gates, never in an ansatz's name."""
