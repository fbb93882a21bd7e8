"""A project whose checks run in the real sandbox, under the real test runners."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from coordinator.checks.run import Check
from coordinator.checks.runners.run import run_checks
from coordinator.domain.evidence import cases
from coordinator.sandbox.choose import open_sandbox
from coordinator.sandbox.spec import SandboxSpec
from tests.support.repo import Repo
from tests.support.sandboxes import missing

PYTHON = shlex.quote(sys.executable)
PYTEST = f"{PYTHON} -m pytest -q -p no:asyncio -p no:hypothesispytest -p no:anyio"
NODE_RUNNERS = Path(sys.prefix, "runners").resolve()  # `make runners` installs them
NEW_NODE = str(Path(sys.prefix, "node/bin/node"))  # .ci/run installs it
GO_CACHE = Path(sys.prefix, ".cache/go")  # or each test would compile Go's standard library


class Project:
    def __init__(self, root):
        self.repo = Repo.create(root / "work tree")
        GO_CACHE.mkdir(parents=True, exist_ok=True)
        self.spec = SandboxSpec(
            self.repo.path,
            root / "scratch pad",
            readable=(NODE_RUNNERS,),
            opened=(GO_CACHE,),
            env={"GOCACHE": str(GO_CACHE)},
        )
        self.sandbox = open_sandbox(
            "auto",
            checkout=root / "checkout",
            hidden=[],
            packages=root / "packages",
            marker=root.name,
            memory_mb=4096,
            max_processes=512,
        )
        self.started, self.output = [], []

    async def check(self, files, *checks, timeout=120, junit=None, **options):
        self.repo.write(files)
        return await run_checks(
            self.sandbox,
            self.spec,
            [Check(each) if isinstance(each, str) else each for each in checks or [PYTEST]],
            timeout=timeout,
            junit=junit,
            on_start=self.started.append,
            on_output=self.output.append,
            **options,
        )

    def needs_packages(self, *names, newer=False):
        folder = NODE_RUNNERS / ("newer" if newer else "")
        _require_installed(names, folder)
        (self.repo.path / "node_modules").symlink_to(folder / "node_modules")


def needs_programs(monkeypatch, *names):
    """Those from npm that a person installs outside the project."""
    _require_installed(names)
    monkeypatch.setenv("PATH", str(NODE_RUNNERS / "node_modules/.bin"), prepend=os.pathsep)


def _require_installed(names, folder=NODE_RUNNERS):
    for name in names:
        if not (folder / "node_modules" / name).exists():
            missing(f"{name} is not installed in {folder}")


def needs(program):
    if not shutil.which(program):
        missing(f"{program} is not installed")


def outcomes(results):
    return {name: case.outcome for name, case in cases(results).items()}
