"""Read a suite, validate it, and expand it into trials."""
