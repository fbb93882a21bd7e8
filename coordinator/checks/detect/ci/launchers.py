"""Programs such as `uv run`, which give a command the environment that a worktree has anyway."""

import re
import shlex
from itertools import pairwise

from coordinator.checks.detect import node, python
from coordinator.checks.detect.ci.pre_commit import runs_hooks
from coordinator.checks.detect.ci.shell import Statement, inside
from coordinator.checks.detect.ci.tools import after_options
from coordinator.checks.detect.folder import Folder

IN_A_CONTAINER = r"docker[ -]compose( -f \S+)* (run|exec)"

_UV_RUN, _FETCHES = r"uv run", r"uvx|uv tool run|pipx run"
# Each with its options that take a value.
_LAUNCHERS = {
    _UV_RUN: "-p --python --with --extra --group --only-group --package --env-file --project",
    r"(poetry|pipenv|pdm|rye) run": "",
    _FETCHES: "-p --python --with --from --spec",
    IN_A_CONTAINER: "-e -u -w -v --entrypoint",
}
_RESPELLED = {
    r"python[\d.]*": ["python3"],
    r"py\.?test": ["python3", "-m", "pytest"],
    r"php[\d.]+": ["php"],
    r"mkdir": ["mkdir", "-p"],  # another check may have made it
}


def for_a_worktree(statement: Statement, root: Folder) -> Statement:
    """As it is run where the environment is on PATH."""
    spelled, folder, env = list(statement.spelled), statement.folder, statement.env
    for launcher, with_value in _LAUNCHERS.items():
        if found := re.match(f"({launcher}) ", statement.text):
            rest = spelled[len(found[0].split()) :]
            if rest[0] == "--directory" and rest[2:]:
                folder, rest = inside(folder, rest[1]), rest[2:]
            rest = rest if rest[0] == "-m" else after_options(rest, with_value)
            spelled = rest[launcher == IN_A_CONTAINER :] or spelled
            spelled[0] = re.split("@|==", spelled[0])[0] or spelled[0]
            spelled = ["python", *spelled] if spelled[0].endswith((".py", "-m")) else spelled
    if runs_hooks(spelled):
        spelled = [spelled[0], "run", "--all-files"]  # there is no pull request to compare with
    if "tox" in spelled[:3] and (named := env.get("TOXENV") or env.get("TOX_ENV")):
        spelled += ["-e", named]
    usual = (each for pattern, each in _RESPELLED.items() if re.fullmatch(pattern, spelled[0]))
    spelled[:1] = next(usual, node.launched(spelled[0]))
    if folder and root.at(folder).has(*python.MANIFESTS):
        env = {"PATH": '"$PWD/.venv/bin:$PATH"', **env}
    return Statement("", folder, env).respelled(*spelled)


def installs_of(statement: Statement) -> list[Statement]:
    """What its launcher would fetch first. A check has no network, so `setup` must do that."""
    if not (found := re.match(f"({_UV_RUN}|{_FETCHES}) ", statement.text)):
        return []
    launcher = _UV_RUN if found[1] == _UV_RUN else _FETCHES
    words = statement.words[len(found[1].split()) :]
    command = after_options(words, f"{_LAUNCHERS[launcher]} --directory")
    own = words[: len(words) - len(command)]
    options = [part for word in own for part in (word.split("=", 1) if word[:1] == "-" else [word])]

    def given(*names: str) -> list[str]:
        return [value for name, value in pairwise(options) if name in names]

    tool = (given("--from", "--spec") or command[:1]) if launcher == _FETCHES else []
    packages = [each.removesuffix("@latest").replace("@", "==") for each in tool + given("--with")]
    groups = [f"--group={name}" for name in given("--group", "--only-group")]
    lines = {"uv sync": groups, "uv pip install": packages}
    return [
        statement.respelled(*start.split(), *map(shlex.quote, rest))
        for start, rest in lines.items()
        if rest
    ]
