"""Finding a project's checks, running them, and reading their results."""
