"""The error that a person can fix."""


class UsageError(Exception):
    """Bad usage, settings or repository. The message says what happened and what to do next."""
