"""The trial, with real commands in the real sandbox."""

import json
import re

import pytest

from coordinator.checks.checker import temporary_checker
from coordinator.checks.detect.trial import try_checks
from coordinator.domain.projects import combined, in_use, project_facts, unchecked
from coordinator.domain.settings import Settings
from coordinator.journal.logs import Log
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from tests.support.checks import needs
from tests.support.repo import Repo

pytestmark = pytest.mark.slow

TEST = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self):\n        {}\n"
NODE_TEST = "require('node:test').test('a', () => {{ {} }})\n"


def said(projects):
    return [str(fact) for fact in project_facts(projects)]


@pytest.fixture
def tried(tmp_path):
    async def run(files, ignored=None):
        repo = Repo.create(tmp_path / "project", files)
        repo.write(ignored or {})
        head = repo.git("rev-parse", "HEAD").strip()
        async with temporary_checker(Repository(locate(repo.path)), Settings(), head) as checker:
            log = Log(tmp_path / "log", str)
            return (await try_checks(checker, head, ["check", "setup"], log))[0]

    return run


def workflow(*commands, job=""):
    steps = json.dumps([{"run": command} for command in commands])
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  ci:\n    {job}\n    steps: {steps}\n"}


def chosen(projects):
    return combined(each.best.recipe for each in in_use(projects))


async def test_a_linter_with_old_complaints_stays_and_one_that_is_missing_is_left_out(tried):
    files = workflow("sh lint.sh", "phpmd .", "python3 -m unittest")
    files |= {"lint.sh": "echo 'a.py:1: too long'; [ 1 = 2 ]", "test_a.py": TEST.format("pass")}
    projects = await tried(files | {"a.py": ""})

    assert chosen(projects).check == ["python3 -m unittest", "sh lint.sh"]
    assert "! left out `phpmd .`: Command not found: phpmd" in said(projects)[-1]
    assert unchecked(projects, ["a.php"]) == ["`phpmd .`"] and not unchecked(projects, ["a.py"])


async def test_suites_with_setups_of_their_own_run_once(tried, tmp_path):
    needs("node")
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"helper": "file:../vendor"}}
    files = workflow("sh lint.sh") | {"lint.sh": "true", "test_a.py": TEST.format("pass")}
    files |= {"js/package.json": json.dumps(manifest), "js/a.test.js": NODE_TEST.format("")}
    projects = await tried(
        files | {"vendor/package.json": '{"name": "helper", "version": "1.0.0"}'}
    )

    ran = re.findall(r"(?m)^> check (.*)", (tmp_path / "log").read_text())
    assert len(ran) == 3 and ran == chosen(projects).check


async def test_a_missing_env_file_is_named_and_no_other_installer_is_tried(tried):
    files = {".gitignore": ".env", "requirements.txt": "", "test_a.py": TEST.format("open('.env')")}
    [project] = await tried(files, {".env": "CURRENCY=EUR"})

    assert "seem to need .env" in project.best.summary
    assert {each.recipe.setup for each in project.attempts} < {r.setup for r in project.recipes}


async def test_a_weaker_script_that_stands_in_for_a_broken_suite_says_so(tried):
    needs("node")
    scripts = {"test": "node absent.js", "test:smoke": "node --test"}
    files = {"package.json": json.dumps({"scripts": scripts}), "a.test.js": NODE_TEST.format("")}
    projects = await tried(files)

    assert chosen(projects).check == ["npm run test:smoke"]
    assert said(projects)[-1].startswith("! left out `npm test`: ")
    assert unchecked(projects, ["a.js"]) == ["`npm test`"]


async def test_make_test_beside_a_subproject_runs_with_that_projects_setup(tried):
    needs("node")
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"helper": "file:../vendor"}}
    files = {
        "Makefile": "export A=1\ntest:\n\ttest -e js/node_modules/helper\n",
        "js/package.json": json.dumps(manifest),
        "js/a.test.js": NODE_TEST.format(""),
        "vendor/package.json": '{"name": "helper", "version": "1.0.0"}',
    }
    assert chosen(await tried(files)).check == ["(cd js && npm test)", "make test"]


async def test_a_member_is_tested_against_a_fresh_build_of_its_sibling(tried):
    needs("node")
    built = {"name": "b", "main": "dist/b.js", "scripts": {"build": "cp -r src dist"}}
    user = {"name": "a", "scripts": {"test": "node --test"}, "dependencies": {"b": "*"}}
    files = {
        "package.json": '{"workspaces": ["a", "b"]}',
        "a/package.json": json.dumps(user),
        "a/a.test.js": NODE_TEST.format("require('b')"),
        "b/package.json": json.dumps(built),
        "b/src/b.js": "",
    }
    [project] = await tried(files)
    assert [attempt.summary for attempt in project.attempts] == ["1 passed"]


@pytest.mark.parametrize("address", ["-h localhost -U shop", ""])
async def test_the_database_that_ci_names_is_started_with_its_user(tried, address):
    needs("psql")
    job = "services: {db: {image: 'postgres:16', env: {POSTGRES_USER: shop, POSTGRES_DB: till}}}"
    query = f"__import__('subprocess').run('psql {address} till -c commit'.split(), check=1)"
    files = workflow("python3 -m unittest", job=job) | {"test_a.py": TEST.format(query)}

    assert said(await tried(files)) == ["✓ 1 passed", "✓ started beside the checks: postgres"]
