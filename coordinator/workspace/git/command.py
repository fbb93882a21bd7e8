"""The one way to run git: at a named git directory, with nothing that surprises switched on."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.workspace import programs
from coordinator.workspace.git import filters
from coordinator.workspace.git.locate import plain_environment

_CONFIG = {
    # Nothing else runs.
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "rerere.enabled": "false",
    "submodule.recurse": "false",
    # Output that can be parsed.
    "color.ui": "false",
    "core.bigFileThreshold": "512m",
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "diff.indentHeuristic": "true",
    "diff.renameLimit": "1000",
    "diff.suppressBlankEmpty": "false",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "trailer.separators": ":",
    # Other tasks and sessions change refs too.
    "core.filesRefLockTimeout": "2000",
    "core.packedRefsTimeout": "5000",
}
_ENVIRONMENT = {
    "GIT_EDITOR": "true",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LANGUAGE": "C",
    "LC_ALL": "C",
}
# As we use them, these start no hook, filter or driver, which spares a look at the config.
_INERT = {
    "cat-file", "clean", "commit-tree", "config", "diff-tree", "for-each-ref", "init", "ls-tree",
    "merge-base", "mktree", "pack-objects", "rev-list", "rev-parse",
}  # fmt: skip
# An index of our own is one plain file that can be copied.
_PLAIN_INDEX = {
    "core.ignoreStat": "false",
    "core.splitIndex": "false",
    "core.untrackedCache": "false",
    "index.sparse": "false",
}


class GitError(UsageError):
    """A git command failed. The text is git's own."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Git:
    git_dir: Path
    work_tree: Path
    config: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    checkout: Path | None = None  # the user's, where `work_tree` is an agent's
    known_commands: dict[Path, dict[str, str]] | None = None  # by git directory

    def for_one_step(self) -> "Git":
        """For commands that run one straight after another, and can share a look at the config."""
        return replace(self, known_commands={})

    def configured(self, config: Mapping[str, str]) -> "Git":
        return replace(self, config={**self.config, **config})

    def with_env(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    def with_index(self, index: Path) -> "Git":
        return self.configured(_PLAIN_INDEX).with_env(GIT_INDEX_FILE=str(index))

    @contextmanager
    def scratch_index(self, copy_of: Path | None = None) -> Iterator["Git"]:
        with tempfile.TemporaryDirectory(prefix="coordinator-index-") as folder:
            index = Path(folder, "index")
            if copy_of and copy_of.exists():
                shutil.copy2(copy_of, index)  # git trusts only entries older than the index
            yield self.with_index(index).for_one_step()

    def text(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, timeout=timeout)).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given -z."""
        return os.fsdecode(self.run(*args)).split("\0")[:-1]

    def ask(self, *args: str, timeout: float | None = None) -> str | None:
        """None where git's answer is no, which it says with status 1."""
        try:
            return self.text(*args, timeout=timeout)
        except GitError as error:
            if error.status != 1:
                raise
            return None

    def write_tree(self) -> str:
        return self.text("write-tree", "--missing-ok")  # a partial clone need not fetch for this

    def run(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> bytes:
        try:
            process = self._start(args)
        except (OSError, ValueError) as error:
            raise GitError(f"git {args[0]} could not start: {error}") from error
        with process:
            try:
                out, err = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise GitError(f"git {args[0]} did not finish in {timeout:g} seconds") from None
            except BaseException:  # such as Ctrl+C, which does not reach git's own session
                process.terminate()
                raise
        if status := process.returncode:
            require_present(self.git_dir)
            said = (out[-8000:] + err[-8000:]).decode(errors="replace").strip()
            raise GitError(f"git {args[0]}: {said or f'exit status {status}'}", status)
        return out

    def _overrides(self) -> dict[str, str]:
        """Read for each step, since a tool may install its hooks at any time."""
        known = {} if self.known_commands is None else self.known_commands
        if self.git_dir not in known:
            listed = self.ask("config", "-z", "--get-regexp", filters.COMMANDS) or ""
            entries = (entry.partition("\n") for entry in listed.split("\0")[:-1])
            known[self.git_dir] = {key: value for key, _, value in entries}
        return filters.overrides(known[self.git_dir], self.checkout or self.work_tree)

    def _start(self, args: Sequence[str]) -> "subprocess.Popen[bytes]":
        overrides = {} if args[0] in _INERT else self._overrides()
        values = {f"COORDINATOR_GIT_{n}": value for n, value in enumerate(overrides.values())}
        command = ["git", "--no-pager", "-C", str(self.work_tree)]
        command += [f"--git-dir={self.git_dir}", f"--work-tree={self.work_tree}"]
        for setting in (_CONFIG | dict(self.config)).items():
            command += ["-c", "=".join(setting)]
        # Unlike -c, this takes a key with `=` in it.
        command += map("--config-env={}={}".format, overrides, values)
        # In a session of its own, git finishes its step whatever signal the engine gets.
        return programs.start(
            [*command, *args],
            env=plain_environment() | _ENVIRONMENT | dict(self.env) | values,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )


def require_present(git_dir: Path) -> None:
    if not git_dir.exists():
        raise GitError(
            f"{git_dir} is gone. If you moved the repository or removed that checkout, run "
            "`coordinator stop` where the repository is now, and resume there."
        )


def nul_ended(items: Iterable[str]) -> bytes:
    """Input for a command that was given -z."""
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def hash_of(object_id: str) -> str:
    """The hash function of the repository that this id is from."""
    return "sha1" if len(object_id) == 40 else "sha256"
