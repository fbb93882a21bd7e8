"""The command line. A command imports its heavy modules when it runs, so the others start fast."""

import io
import sqlite3
import sys

from coordinator.domain.errors import UsageError
from coordinator.domain.text import visible


def main() -> None:
    from coordinator.cli.app import app  # a detached engine is in this package, and needs none

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale may lack our glyphs
    sys.argv = [word.encode(errors="replace").decode() for word in sys.argv]
    try:
        app(prog_name="coordinator")
    except (UsageError, OSError, sqlite3.Error) as error:
        print(f"coordinator: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
