"""The repository's commit hooks, run as checks in the sandbox.

A hook expects the patch to be staged, and may stash or write to the git directory, which is
read-only there. So it gets a throwaway one that borrows the real one's objects.
"""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from coordinator.checks.environment.diagnose import diagnose
from coordinator.checks.runners.base import PROBES
from coordinator.domain.evidence import CheckResult
from coordinator.workspace.git.command import GitError, hash_of
from coordinator.workspace.git.repository import NOBODY, Repository
from coordinator.workspace.paths import delete, read_line, write_line

PRE_COMMIT, COMMIT_MSG = HOOKS = ("pre-commit", "commit-msg")
PREPARE = "prepare-commit-msg"  # runs as the first part of commit-msg
REWORD = (
    "The commit-msg hook refused the commit message. Its subject is the task's title and its body "
    "is your summary. Submit again with a `commit_subject` or a summary that the hook accepts; "
    "the files may stay as they are."
)

_CONFIG = """\
[core]
repositoryFormatVersion = 1
[extensions]
objectFormat = {hash}"""
# The settings that hooks get. Any other may hold a credential.
_NEEDED = re.compile(
    r"user\.(name|email)|core\.(whitespace|commentchar|ignorecase|precomposeunicode|symlinks|abbrev)"
    r"|trailer\.(.+\.)?(key|where|ifexists|ifmissing|separators)|filter\.lfs\.\w+"
)
_OWN_SWITCH = re.compile(r"(hooks?|gerrit)\.[\w-]+")
_FLAG = re.compile(r"(?i)true|false|yes|no|on|off|\d{1,4}")
_EVENT = re.compile(r"^hook\..+\.event$")
_OFF = re.compile(r"(?i)false|no|off|0")


@dataclass(frozen=True)
class HookRun:
    """The commit that the hooks are to believe is being made."""

    parent: str
    message: str
    names: tuple[str, ...]


def title_of(hook: str) -> str:
    """What stands for a hook's command in its result."""
    return f"{hook} hook"


def refusal(results: Iterable[CheckResult], hook: str) -> CheckResult | None:
    own = (r for r in results if r.origin == "hook" and r.command == title_of(hook))
    return next((result for result in own if result.exit_code or result.timed_out), None)


def failing_without_a_patch(results: Sequence[CheckResult]) -> list[CheckResult]:
    """A hook that only dislikes the last commit's message is sound."""
    refusals = ((hook, refusal(results, hook)) for hook in HOOKS)
    return [no for hook, no in refusals if no and (hook == PRE_COMMIT or diagnose([no]))]


def installed_hooks(repository: Repository) -> list[str]:
    config = repository.config()
    folder, configured = _hooks_folder(repository, config), _configured(repository, config)
    found = {e for e in (*HOOKS, PREPARE) if configured.get(e) or os.access(folder / e, os.X_OK)}
    return [name for name in HOOKS if name in found or (name == COMMIT_MSG and PREPARE in found)]


def hook_commands(repository: Repository, folder: Path, commit: str, run: HookRun) -> list[str]:
    """To be run in a clean worktree at commit. What they need is put under folder."""
    config = repository.config()
    scratch, source = folder / f"hooks-{commit[:12]}", _hooks_folder(repository, config)
    delete(scratch)
    _borrow_git_dir(repository, scratch / "git", run.parent)
    # The sandbox has only the commit's history, and the parent may be made up.
    packing = ("pack-objects", "--revs", "--stdout", "--quiet", "--missing=allow-any")
    beyond = repository.git.run(*packing, stdin=f"{run.parent}\n^{commit}\n".encode())
    (scratch / "parent.pack").write_bytes(beyond)
    message = run.message.rstrip("\n") + "\n"
    (scratch / "git/COMMIT_EDITMSG").write_text(message, "utf-8", "replace")
    _lend_secret_patterns(repository, scratch / "git/config", commit, message)
    hooks = _provide(repository, source, commit, scratch)
    configured = _configured(repository, config)
    for event in (*HOOKS, PREPARE):
        commands = [_with_its_script(repository, c, scratch) for c in configured.get(event, [])]
        commands += [quote(f"{hooks}/{event}")] if os.access(source / event, os.X_OK) else []
        calls = (quote(f'{command} "$@"') for command in commands)
        write_line(scratch / event, "\n".join(f'sh -c {c} sh "$@" || status=$?' for c in calls))
    script = shutil.copy(PROBES / "shims/hook.sh", scratch)
    return [f"sh {quote(str(script))} {name} {commit}" for name in run.names]


def _hooks_folder(repository: Repository, config: dict[str, str]) -> Path:
    location = repository.location
    chosen = config.get("core.hookspath")
    if not chosen:
        return location.git_dir / "hooks"
    named = Path(os.path.normpath(location.root / Path(chosen).expanduser()))
    # In the checkout, a clone may have made it a link to anywhere.
    return named if named.is_relative_to(location.root) else named.resolve()


def _configured(repository: Repository, config: dict[str, str]) -> dict[str, list[str]]:
    """The commands that git's config gives each event, as git-hook(1) describes."""
    if not any(map(_EVENT.fullmatch, config)) or _git_version(repository) < (2, 54):
        return {}
    hooks: list[tuple[str, str]] = []
    listed = repository.git.fields("config", "-z", "--show-scope", "--get-regexp", _EVENT.pattern)
    for scope, entry in zip(listed[::2], listed[1::2], strict=True):
        key, _, event = entry.partition("\n")
        if scope != "command":  # an empty value forgets the hook's events so far
            name = key.removesuffix(".event")
            hooks = [h for h in hooks if h[0] != name or (event and h[1] != event)]
            hooks.append((name, event))
    commands: dict[str, list[str]] = {}
    for name, event in hooks:
        switches = (config.get(f"{each}.enabled", "") for each in (name, f"hook.{event}"))
        if f"{name}.command" in config and not any(map(_OFF.fullmatch, switches)):
            commands.setdefault(event, []).append(config[f"{name}.command"])
    return commands


def _git_version(repository: Repository) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", repository.git.text("version"))[:2]))


def _with_its_script(repository: Repository, command: str, scratch: Path) -> str:
    """The sandbox would not show a script that lies in the person's home or checkout."""
    if not (found := re.match(r"(~|\$HOME)?/[^\s;&|]+", command)):
        return command
    script, rest = Path(found[0].replace("$HOME", "~")).expanduser(), command[found.end() :]
    if script.is_relative_to(root := repository.location.root):
        return quote(f"./{script.relative_to(root)}") + rest
    if not os.access(script, os.X_OK) or not script.is_relative_to(Path.home()):
        return command
    copy = scratch / "home" / script.relative_to(Path.home())
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(script, copy)
    # A program that is part of an installation works only where it is.
    return f'"$(command -v {quote(str(script))} || echo {quote(str(copy))})"{rest}'


def _provide(repository: Repository, source: Path, commit: str, scratch: Path) -> str:
    """Copy what the sandbox may not see, and say where the hooks will be."""
    root, shared = repository.location.root, repository.location.git_dir
    (scratch / "untracked").mkdir()
    if source.is_relative_to(shared) or not source.is_relative_to(root):
        if source.is_dir():
            shutil.copytree(source, scratch / "git/hooks", ignore=_dangling)
        return ".git/hooks"
    # Hooks in the checkout find their helpers by relative paths, so they run from the same place.
    tracked = repository.files(commit)
    for file in (*source.glob("*"), *source.glob("_/*")):  # husky keeps its own files in _
        if file.is_file() and file.resolve() == file and str(file.relative_to(root)) not in tracked:
            copy = scratch / "untracked" / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, copy)
    return f"./{source.relative_to(root)}"


def _dangling(folder: str, names: list[str]) -> list[str]:
    """copytree's own option resolves a relative link from the wrong folder."""
    return [name for name in names if not Path(folder, name).exists()]


def _borrow_git_dir(repository: Repository, git_dir: Path, head: str) -> None:
    shared = repository.location.git_dir
    write_line(git_dir / "HEAD", head)
    write_line(git_dir / "config", _CONFIG.format(hash=hash_of(head)))
    for key, value in (repository.config() | _author(repository)).items():
        if _NEEDED.fullmatch(key) or (_OWN_SWITCH.fullmatch(key) and _FLAG.fullmatch(value)):
            repository.git.run("config", "--file", str(git_dir / "config"), "--", key, value)
    (git_dir / "refs").mkdir()
    listing = ("for-each-ref", "--format=%(objectname) %(refname)")
    refs = repository.git.run(*listing, "refs/heads", "refs/remotes", "refs/tags")
    (git_dir / "packed-refs").write_bytes(refs)
    for name in ("shallow", "info/exclude", "info/attributes"):
        if content := read_line(shared / name):
            write_line(git_dir / name, content)


def _lend_secret_patterns(repository: Repository, config: Path, commit: str, message: str) -> None:
    """For git-secrets. A pattern may be the secret itself, so only one that is found is lent."""
    git = repository.git
    listed = git.ask("config", "-z", "--get-regexp", r"^secrets\.(patterns|allowed|providers)$")
    if not listed:
        return
    said = git.text("hash-object", "-w", "--stdin", stdin=message.encode(errors="replace"))
    for key, _, value in (entry.partition("\n") for entry in listed.split("\0")[:-1]):
        search = ("grep", "-qEI", "-e", value, commit, said)
        with suppress(GitError):  # which would quote a pattern that git cannot read
            if key != "secrets.patterns" or git.ask(*search) is not None:
                git.run("config", "--file", str(config), "--add", "--", key, value)


def _author(repository: Repository) -> dict[str, str]:
    try:
        name, email, _ = re.split(" <|> ", repository.git.text("var", "GIT_AUTHOR_IDENT"))
    except (GitError, ValueError):
        return NOBODY
    return {"user.name": name, "user.email": email}
