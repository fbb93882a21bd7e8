"""Issues and pull requests, through GitHub's `gh` command."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.locate import plain_environment
from coordinator.workspace.git.repository import Repository

GH_SECONDS = 120
PUSH_SECONDS = 1800


def read_issue(root: Path, number: int) -> str:
    """Its title and body, as a goal."""
    try:
        issue = json.loads(_gh(root, "issue", "view", "--json=title,body", "--", str(number)))
    except (GitError, json.JSONDecodeError) as error:
        raise UsageError(f"Cannot read issue {number}. {error}") from error
    return f"{issue['title']}\n\n{issue['body']}".replace("\r\n", "\n").strip()


def pull_request_commands(
    repository: Repository, branch: str, into: str | None, title: str, body_file: Path
) -> list[list[str]]:
    """What `open_pull_request` will run, for the person to read first."""
    remote, ref = _remote(repository, into), f"refs/heads/{branch}"
    # No hook runs, and it is a hook that would upload large files.
    large_files = any(repository.location.git_dir.glob("lfs/objects/*"))
    create = ["gh", "pr", "create", "--head", branch, *(["--base", into] if into else [])]
    return [
        *([["git", "lfs", "push", remote, branch]] if large_files else []),
        ["git", "push", "--no-verify", "--no-follow-tags", remote, f"{ref}:{ref}"],
        [*create, "--title", title, "--body-file", str(body_file)],
    ]


def open_pull_request(repository: Repository, commands: Sequence[Sequence[str]]) -> str:
    """Returns its URL. One that is already open for the branch is not opened again."""
    *pushes, create = commands
    for push in pushes:
        repository.git.text(*push[1:], timeout=PUSH_SECONDS)
    root = repository.location.root
    url = _already_open(root, create[create.index("--head") + 1])
    return url or _gh(root, *create[1:]).rpartition("\n")[2]


def _already_open(root: Path, branch: str) -> str | None:
    fields = "url,isCrossRepository"  # a stranger's fork may have a branch of the same name
    listing = _gh(root, "pr", "list", "--head", branch, "--state", "open", "--json", fields)
    return next((str(pr["url"]) for pr in json.loads(listing) if not pr["isCrossRepository"]), None)


def _remote(repository: Repository, into: str | None) -> str:
    """The one that the starting branch follows, else origin, else the first."""
    remotes = repository.git.text("remote").split()
    preferred = (repository.config().get(f"branch.{into}.remote"), "origin", *remotes)
    return next((name for name in preferred if name in remotes), None) or "origin"


def _gh(root: Path, *args: str) -> str:
    env = plain_environment() | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    env |= {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}
    try:
        done = subprocess.run(
            ["gh", *args],
            cwd=root,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=GH_SECONDS,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise GitError("gh is not on PATH. Install GitHub's CLI and run `gh auth login`.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"gh did not answer in {GH_SECONDS} seconds.") from None
    if done.returncode:
        raise GitError(f"gh {args[0]} {args[1]}: {done.stderr.strip()}")
    return done.stdout.strip()
