"""The command line. A command imports its heavy modules when it runs, so the others start fast."""

import io
import os
import sys

# `python -m`, and a PYTHONPATH with a relative or empty entry, would import a checkout's files.
_ENTRIES = ("", *os.environ.get("PYTHONPATH", "").split(os.pathsep))
_HERE = {os.path.realpath(entry) for entry in _ENTRIES if not entry.startswith("/")}
_HERE.discard(os.path.realpath(f"{__path__[0]}/../.."))
sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) not in _HERE]


def main() -> None:
    import sqlite3

    from coordinator.cli.app import app  # a detached engine is in this package, and needs none
    from coordinator.domain.errors import UsageError
    from coordinator.domain.text import visible

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale may lack our glyphs
    sys.argv = [word.encode(errors="replace").decode() for word in sys.argv]
    try:
        app(prog_name="coordinator")
    except (UsageError, OSError, sqlite3.Error) as error:
        print(f"coordinator: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
