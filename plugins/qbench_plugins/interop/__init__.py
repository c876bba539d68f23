"""To and from other libraries. Each module imports its own SDK."""
