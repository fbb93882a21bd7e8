import os
import sys
import venv
import zipfile
from collections import namedtuple
from pathlib import Path

import pytest

from coordinator.checks.environment.install_cache import InstallCache
from coordinator.checks.environment.pool import SetupFailed, WorktreePool
from coordinator.checks.environment.python.overlay import own_environment
from coordinator.checks.local import LocalMachine
from coordinator.checks.run import Check, CheckRun
from coordinator.domain.errors import UsageError
from coordinator.domain.settings import FrozenSettings, Settings
from coordinator.journal.folder import SessionFolder
from coordinator.journal.logs import Log
from coordinator.sandbox.choose import sandbox_for
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from tests.support.checks import needs
from tests.support.repo import Repo

pytestmark = pytest.mark.slow

# It installs a script that names its own worktree, and builds as a `prepare` script does.
NPM = """#!/bin/sh
mkdir -p node_modules/.bin && echo "$PWD $$" > node_modules/.bin/tool && cp shop.py built.txt
"""


class Engine:
    """A pool as one start of an engine makes it."""

    def __init__(self, repo, name, setup=None, detected=False):
        folder = SessionFolder(repo.path.parent / "state/sessions" / name)
        repository, rules = Repository(locate(repo.path)), FrozenSettings()
        self.base = repository.resolve("HEAD")
        self.log = Log(Path(os.devnull), str)
        sandbox = sandbox_for(Settings(), rules, repo.path, folder)
        self.pool = WorktreePool(
            repository, sandbox, rules, folder.worktrees, folder.scratch, 120, base=self.base
        )
        self.pool.setup.cache = InstallCache(folder.caches, repository)
        self.pool.setup.use(setup, detected)

    async def check(self, command, commit=None):
        run = CheckRun(commit or self.base, self.base, (Check(command),))
        [result] = (await LocalMachine(self.pool, 1).run(run, self.log)).results
        return result


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return Repo.create(tmp_path / "shop", {"shop.py": "old", "tools/npm": NPM})


async def test_a_run_leaves_nothing_among_what_setup_built(repo):
    engine = Engine(repo, "one", "mkdir -p var && echo 1 > var/db")
    for command in ("cat var/*; echo 2 > var/new", "cat var/*; echo 3 > var/db", "cat var/*"):
        assert (await engine.check(command)).output.strip() == "1"


@pytest.fixture
def npm(repo):
    (repo.path / "tools/npm").chmod(0o755)
    repo.git("commit", "-qam", "Make it run")
    return "tools/npm ci"


async def test_a_later_worktree_gets_its_own_copy_while_the_manifests_stand(repo, npm):
    async def install(name):
        look = "cat node_modules/.bin/tool; echo spoilt > node_modules/.bin/tool"
        engine = Engine(repo, name, npm, detected=True)
        engine.log = Log(repo.path.parent / f"{name}.log", str)
        output = (await engine.check(f'grep -q "^$PWD " node_modules/.bin/tool && {look}')).output
        assert "spoilt" not in output and output.strip()
        return f"setup {npm}" in engine.log.path.read_text()

    assert await install("first")
    repo.commit({"shop.py": "new"})
    assert not await install("second")
    assert not await install("third")
    repo.commit({"package.json": "{}"})
    assert await install("fourth")


@pytest.mark.parametrize(("detected", "seen"), [(True, "none"), (False, "new")])
async def test_what_an_install_built_never_stands_in_for_a_patch(repo, npm, detected, seen):
    engine = Engine(repo, "one", npm, detected)
    result = await engine.check("cat built.txt 2>&- || echo none", repo.commit({"shop.py": "new"}))
    assert result.output.strip() == seen


@pytest.mark.parametrize(("said", "asks"), [("SHOP_URL is not set", True), ("No wheel", False)])
async def test_a_detected_setup_asks_for_a_copied_file_only_if_it_misses_it(repo, said, asks):
    repo.commit({".gitignore": ".env"})
    repo.write({".env": "SHOP_URL=here"})
    engine, heard = Engine(repo, "one", f"echo {said}; exit 1", detected=True), []
    engine.pool.follow(FrozenSettings(copy=[".env"]))
    engine.pool.setup.on_blocked = heard.extend
    with pytest.raises(SetupFailed, match=r"without \.env"):
        await engine.check("true")
    assert bool(heard) == asks


async def test_only_cargos_target_folder_outlives_a_commit(repo):
    engine = Engine(repo, "one")
    await engine.check("mkdir -p target a/target; touch target/old a/target/.rustc_info.json")
    look = "test -e a/target/.rustc_info.json && test ! -e target"

    assert (await engine.check(look, repo.commit({"shop.py": "new"}))).exit_code == 0
    assert (await Engine(repo, "two").check(look)).exit_code == 0


async def test_a_worktree_has_the_checkouts_version_file_but_no_other_build(repo):
    repo.commit({".gitignore": "_version.py\n*_pb2.py\n", "src/pkg/__init__.py": ""})
    repo.write({"src/pkg/_version.py": "", "src/pkg/a_pb2.py": ""})
    look = "python -c 'import pkg._version' && test ! -e src/pkg/a_pb2.py"
    assert (await Engine(repo, "one").check(look)).exit_code == 0


async def test_a_patch_has_the_requirements_that_it_adds_and_not_those_that_it_removes(repo):
    repo.commit({"requirements.txt": "pathspec\nwatchfiles>=1  # comment\n"})
    engine, wheel = Engine(repo, "one"), "rates-1-py3-none-any.whl"
    with zipfile.ZipFile(repo.path / wheel, "w") as files:
        files.writestr("rates.py", "")
        files.writestr(
            "rates-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: rates\nVersion: 1"
        )
        files.writestr("rates-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr("rates-1.dist-info/RECORD", "")
    repo.git("add", wheel)
    patch = repo.commit({"requirements.txt": f"pathspec\n./{wheel}\n"})

    result = await engine.check("python -c 'import rates, pathspec, watchfiles'", patch)
    assert "import of watchfiles halted" in result.output
    result = await engine.check("python -c 'import watchfiles, rates'")
    assert "No module named 'rates'" in result.output


async def test_an_agents_pip_is_its_worktrees_own(repo):
    engine = Engine(repo, "one")
    async with engine.pool.lease(engine.base, engine.log, engine.base) as pooled:
        sandbox, spec = engine.pool.sandbox, engine.pool.spec(pooled.worktree)
        async with own_environment(sandbox, spec, "pip install rates", 60):
            look = "command -v pip pytest; python -c 'import sys, pytest; print(sys.prefix)'"
            places = (await sandbox.run(look, spec, timeout=60)).output.split()
    assert [Path(place).is_relative_to(spec.worktree / ".venv") for place in places] == [True] * 3


@pytest.mark.parametrize("setup", [None, "uv venv -q --system-site-packages"])
async def test_uv_run_works_for_an_agent_with_no_network(repo, setup):
    needs("uv")
    manifest = '[project]\nname = "shop"\nversion = "1"\ndependencies = ["pathspec"]\n'
    repo.commit({"pyproject.toml": manifest + '[build-system]\nrequires = ["hatchling"]\n'})
    engine = Engine(repo, "one", setup, detected=True)
    command = f"uv run python -c 'import {'os' if setup else 'pathspec'}; print(7)'"
    async with engine.pool.lease(engine.base, engine.log, engine.base) as pooled:
        sandbox, spec = engine.pool.sandbox, engine.pool.spec(pooled.worktree)
        async with own_environment(sandbox, spec, command, 60):
            assert (await sandbox.run(command, spec, timeout=60)).output.split()[-1] == "7"


def test_a_session_does_not_start_on_a_full_disk(team, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(5 * 10**6))
    with pytest.raises(UsageError, match=r"too full: .* has 5 MB free"):
        team.start()


async def test_commands_may_name_the_users_venv_and_no_run_leaves_anything_in_it(repo):
    venv.create(repo.path / ".venv")
    (repo.path / ".venv/.gitignore").write_text("*")
    next(repo.path.glob(".venv/lib/*/site-packages")).joinpath("mine.py").write_text("print(7)")
    engine = Engine(repo, "one")
    for _ in range(2):
        result = await engine.check(
            "test ! -e .venv/left && touch .venv/left && .venv/bin/python -m mine"
        )
        assert result.output.strip() == "7"
