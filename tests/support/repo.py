"""A real git repository for a test to work in."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

Files = Mapping[str, str | bytes | None]


@dataclass(frozen=True)
class Repo:
    path: Path

    @classmethod
    def create(cls, path: Path, files: Files | None = None) -> "Repo":
        """On the branch "trunk", with an identity of its own. Without files it has no commit."""
        path.mkdir(parents=True, exist_ok=True)
        repo = cls(path.resolve())
        repo.git("init", "--quiet", "--initial-branch=trunk", "--template=")
        with (path / ".git/config").open("a") as config:
            config.write("[user]\n\tname = Test\n\temail = test@example.com\n")
        if files:
            repo.commit(files, message="Start")
        return repo

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def git(self, *args: str | Path) -> str:
        """Run git here, whatever this machine's own config says; no final newline."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True)
        assert done.returncode == 0, f"git {args}: {done.stderr.decode(errors='replace')}"
        return done.stdout.decode(errors="replace").removesuffix("\n")

    def write(self, files: Files) -> None:
        """Change files without committing them. None deletes one."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files: Files, message: str = "Change") -> str:
        """Write these files and commit them, with whatever else is staged."""
        self.write(files)
        if files:
            self.git("--literal-pathspecs", "add", "--force", "--", *files)
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head

    def hook(self, name, body):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{body}\n"})
        (self.path / ".git/hooks" / name).chmod(0o755)
