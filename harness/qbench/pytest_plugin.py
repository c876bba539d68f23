"""The `qbench_trial` fixture. pytest loads this module in every session, so it imports nothing heavy."""
