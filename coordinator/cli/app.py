"""The table of commands."""

import os
from collections.abc import Sequence
from importlib import import_module

import typer

from coordinator.cli.commands.run import home
from coordinator.cli.options import with_shared_options

# Each panel of the help, with the module that holds its commands.
PANELS = {
    "Work": ("run", ["start", "resume", "run", "demo"]),
    "Answer": ("answer", ["approve", "reply", "reject"]),
    "Steer": ("answer", ["say", "cancel", "retry", "undo", "stop", "end"]),
    "Read": ("inspect", ["status", "sessions", "diff", "logs", "report"]),
    "Measure": ("eval", ["stats"]),
    "Upkeep": ("maintain", ["init", "doctor", "gc", "audit", "export"]),
}
TAKE_SETTINGS = ("start", "resume", "run", "doctor")


def app_for(words: Sequence[str]) -> typer.Typer:
    """With only the command that the words name: building all is a fifth of a short one's time."""
    while words and words[0] in ("-C", "-s"):
        words = words[2:]
    named = words[0] if words else None
    whole = "_COORDINATOR_COMPLETE" in os.environ or (
        named is not None and all(named not in names for _, names in PANELS.values())
    )
    app = typer.Typer(
        help="Supervise a team of coding agents. With no command, opens the app.",
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        add_completion=whole,
    )
    app.callback(invoke_without_command=True)(with_shared_options(home, settings=whole))
    for panel, (module, names) in PANELS.items():
        for name in (name for name in names if whole or name == named):
            command = getattr(import_module(f"coordinator.cli.commands.{module}"), name)
            app.command(rich_help_panel=panel)(with_shared_options(command, name in TAKE_SETTINGS))
    if whole:
        from coordinator.cli.commands import eval

        app.add_typer(eval.app, name="eval", rich_help_panel="Measure")
    return app
