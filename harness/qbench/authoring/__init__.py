"""Help for people who write suites and plugins: starting points, and the reference of components."""
