"""The command line. Each command imports what it needs when it runs, to start fast."""

import gc
import io
import os
import sqlite3
import sys


def main() -> None:
    # Collecting during the imports, and again at exit, is a third of a short command's time.
    gc.disable()
    # The search for Pydantic's plugins is another tenth, and a tracer would see every record.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    from coordinator.cli.app import app_for
    from coordinator.domain.errors import UsageError
    from coordinator.domain.text import visible

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale may lack our glyphs
    sys.argv = [word.encode(errors="replace").decode() for word in sys.argv]
    app = app_for(sys.argv[1:])
    gc.freeze()
    gc.enable()
    try:
        app(prog_name="coordinator")
    except (UsageError, OSError, sqlite3.Error) as error:
        print(f"coordinator: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
