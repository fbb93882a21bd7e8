"""docs/commands.md is the parser and the table of actions. UPDATE_SNAPSHOTS=1 writes it anew."""

import os

import typer

from coordinator.cli.app import app
from coordinator.cli.options import SETTING_FLAGS
from coordinator.tui.actions import ACTIONS, TITLES
from coordinator.tui.keymap import shown
from coordinator.tui.screens.dialogs import MOVING, by_scope
from tests.docs.pages import DOCS

PAGE = DOCS / "commands.md"
ROOT = typer.main.get_command(app)


def commands(group=ROOT, prefix="", panel=None):
    """Each with its panel in the help. A group, such as `eval`, counts only as its commands."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ", command.rich_help_panel)
        else:
            yield panel or command.rich_help_panel, prefix + name, command


def is_setting(option):
    return option.name in SETTING_FLAGS and option.rich_help_panel is not None


def code(words):
    return ", ".join(f"`{word}`" for word in words)


def usage(name, command):
    arguments = (each for each in command.params if each.param_type_name == "argument")
    words = (each.name.upper() if each.required else f"[{each.name.upper()}]" for each in arguments)
    return " ".join([name, *words])


def flag(option):
    value = "" if option.is_flag else f" {option.metavar or 'VALUE'}"
    return code([", ".join(option.opts) + value])


def entry(name, command, explained):
    """A flag that an earlier command has explained is only named."""
    options = [
        each
        for each in command.params
        if each.param_type_name == "option" and not is_setting(each)
        if each.opts not in (["-C"], ["-s"])
    ]
    known = [each for each in options if (each.name, each.help) in explained]
    also = f" Takes {code(each.opts[0] for each in known)}." if known else ""
    yield f"- **`{usage(name, command)}`** {command.help}{also}"
    for option in (each for each in options if each not in known):
        explained.add((option.name, option.help))
        default = (
            f" Default: {option.default}."
            if option.default not in (None, "") and not option.is_flag
            else ""
        )
        yield f"  - {flag(option)}: {option.help}{default}"


def command_lines():
    explained = set()
    yield from entry("coordinator", ROOT, explained)
    for panel in dict.fromkeys(panel for panel, _, _ in commands()):
        yield from ("", f"## {panel}", "")
        for name, command in (each[1:] for each in commands() if each[0] == panel):
            yield from entry(name, command, explained)


def setting_lines():
    takers = [name for _, name, command in commands() if any(map(is_setting, command.params))]
    flags = [each.opts + each.secondary_opts for each in ROOT.params if is_setting(each)]
    yield from ("", "## Settings as flags", "")
    yield "Each of these sets the [setting](settings.md) of the same name. Repeat one for a list."
    yield from ("", code(name for names in flags for name in names) + ".", "")
    yield f"They work with plain `coordinator`, and with {code(takers)}."


def key_lines():
    yield from ("", "## Keys", "", f"`?` explains each key of the screen. {MOVING}", "")
    yield from ("| Where | Prefix | Keys and names |", "|---|---|---|")
    for scope, actions in by_scope(ACTIONS):
        keys = (f"`{'` `'.join(map(shown, each.key_names))}` {each.name}" for each in actions)
        yield f"| {TITLES[scope]} | `{scope}.` | {', '.join(keys)} |"


def test_the_page_is_the_parser_and_the_table_of_actions():
    intro, marker, written = PAGE.read_text(encoding="utf-8").partition("-->\n\n")
    reference = "\n".join([*command_lines(), *setting_lines(), *key_lines(), ""])
    if os.environ.get("UPDATE_SNAPSHOTS"):
        PAGE.write_text(intro + marker + (written := reference), encoding="utf-8")
    assert written == reference
