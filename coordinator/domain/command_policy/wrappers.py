"""Finds the commands that other commands run: `env`, `sudo`, `xargs`, `sh -c` and the like."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from coordinator.domain.command_policy.shell import UNKNOWN, Command, Unreadable, parse

DEEPEST = 16
SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"}
# Each wrapper, with its options that take a value.
WRAPPERS = {
    **dict.fromkeys(("nohup", "setsid", "command", "builtin", "busybox", "coproc", "chronic"), ""),
    "env": "-u -C --unset --chdir",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "exec": "-a",
    "time": "-f -o --format --output",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s --kill-after --signal",
    "flock": "-w -E --timeout",
    "watch": "-n --interval",
    "xargs": "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
    "npx": "-p --package",
    "python -m": "",
    "uv run": "-p --python --with --extra --group --package --project --directory",
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "bundle exec"), ""),
    **dict.fromkeys(("npm exec", "pnpm exec", "yarn exec"), ""),
}
TAKE_AN_OPERAND = ("timeout", "flock")
FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def commands_in(line: str) -> list[Command]:
    """Every simple command, each wrapper followed by what it wraps."""
    return list(_unwrapped(parse(line), DEEPEST))


def after_options(words: Sequence[str], with_value: str) -> tuple[str, ...]:
    index = 0
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in with_value.split() else 1
    return tuple(words[index:])


def find_roots(arguments: Sequence[str]) -> list[str]:
    paths = (word for word in arguments if word not in ("-H", "-L", "-P"))
    return list(takewhile(lambda word: not word.startswith(("-", "(", "!")), paths)) or ["."]


def wraps(command: Command) -> bool:
    return bool(_inner(command))


def _unwrapped(commands: list[Command], depth: int) -> Iterator[Command]:
    if commands and not depth:
        raise Unreadable("it wraps commands too deeply")
    for command in commands:
        yield command
        yield from _unwrapped(_inner(command), depth - 1)


def _inner(command: Command) -> list[Command]:
    program, arguments = command.program, command.arguments
    if program in SHELLS or program == "su":
        return _script(command)
    if program == "eval":
        return _parsed(" ".join(arguments))
    if program == "trap":
        return _parsed(after_options(arguments, "")[0]) if len(command.operands) > 1 else []
    if program == "find":
        return _found(arguments)
    if program == "command" and arguments[:1] in (("-v",), ("-V",)):
        return []
    program = re.sub(r"^(python)[\d.]*$", r"\1", program)
    if arguments and (launcher := f"{program} {arguments[0]}") in WRAPPERS:
        return _wrapped(command, launcher, arguments[1:])
    return _wrapped(command, program, arguments) if program in WRAPPERS else []


def _wrapped(command: Command, wrapper: str, arguments: tuple[str, ...]) -> list[Command]:
    words = after_options(arguments, WRAPPERS[wrapper])
    options = arguments[: len(arguments) - len(words)]
    if wrapper == "env" and any(re.match(r"-\w*S|--split", option) for option in options):
        raise Unreadable("`env -S` builds its command when it runs")
    words = words[wrapper in TAKE_AN_OPERAND :]
    if wrapper == "watch" or words[:1] == ("-c",):
        return _parsed(" ".join(words).removeprefix("-c "))
    assignments = tuple(takewhile(re.compile(r"\w+=").match, words))
    words = words[len(assignments) :]
    if wrapper == "xargs" and words:
        words = (*words, UNKNOWN)
    return [replace(command, words=words, assignments=assignments)] if words else []


def _script(shell: Command) -> list[Command]:
    rest = after_options(shell.arguments, "-o -O -eo -euo -euxo --rcfile")
    if shell.has("-c") and rest:
        return _parsed(rest[-1] if shell.program == "su" else rest[0])
    if (rest and not shell.has("-s")) or shell.has("--version", "--help"):
        return []  # a script file is the project's own code, as its tests are
    if shell.stdin is None:
        return [Command((UNKNOWN,))]
    return _parsed(shell.stdin)


def _parsed(script: str) -> list[Command]:
    return parse(script.replace(UNKNOWN, "${unknown}"))


def _found(arguments: tuple[str, ...]) -> list[Command]:
    start = find_roots(arguments)[0]
    actions = [index for index, word in enumerate(arguments) if word in FIND_ACTIONS]
    lines = (takewhile(lambda word: word not in (";", "+"), arguments[n + 1 :]) for n in actions)
    return [Command(tuple(word.replace("{}", f"{start}/*") for word in line)) for line in lines]
