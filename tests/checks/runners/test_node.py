import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from coordinator.checks.evidence import weigh
from coordinator.domain.evidence import cases
from tests.support.checks import NEW_NODE, needs, outcomes

TESTS = """
  it('breaks', () => { throw new Error('own output') })
  it('adds (a+b)', () => {})
  it.skip('later', () => {})
"""
SUITE = f"describe('cart', () => {{ {TESTS} }})"
FLAT = """
test('breaks', (t) => { t.fail('own output'); END })
test('adds (a+b)', (t) => { t.pass('fine'); END })
"""
TAPE = "const test = require('tape')" + FLAT.replace("END", "t.end()")
NODE = "const { it } = require('node:test')" + TESTS
IN_SUITE = "web/a.test.js::cart::"
RUNNERS = {
    "node": ("node --test", NODE, "web/a.test.js::"),
    "mocha": ("mocha --bail a.test.js", SUITE, IN_SUITE),
    "jest": ("jest --bail", SUITE, IN_SUITE),
    "vitest": ("vitest run --globals --bail 1", SUITE, IN_SUITE),
    "tape": (
        "tape a.test.js | cat",
        TAPE + "test('later', { skip: true }, () => {})",
        "web/a.test.js::",
    ),
    "ava": (
        "ava --fail-fast",
        "const ava = require('ava'), test = ava.default || ava"
        + FLAT.replace("END", "")
        + "test.todo('later')",
        "web::",
    ),
}


@pytest.mark.parametrize("runner", RUNNERS)
async def test_a_runner_behind_make_reports_each_test_and_can_run_just_one(project, runner):
    needs("node")
    project.needs_packages(*{runner} - {"node"})
    command, source, prefix = RUNNERS[runner]
    files = {"Makefile": f"test:\n\tcd web && {command}\n", "web/a.test.js": source}
    files["web/package.json"] = "{}"
    broken, sound = f"{prefix}breaks", f"{prefix}adds (a+b)"
    results = await project.check(files, "make test")

    assert outcomes(results) == {broken: "failed", sound: "passed", f"{prefix}later": "skipped"}
    assert "own output" in cases(results)[broken].output

    results = await project.check({}, "make test", only=[sound])
    assert list(cases(results, "passed", "failed")) == [sound]


async def test_node_keeps_its_own_reporter_and_a_file_that_does_not_load_is_a_failure(project):
    needs("npm")
    script = "node --test --test-reporter=junit --test-reporter-destination=out.xml"
    files = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "a.test.js": "const { describe, it } = require('node:test')\n"
        "describe('cart', () => it('one day', { todo: true }, () => { throw 1 }))",
        "b.test.js": "require('./gone')",
    }
    results = await project.check(files, "npm test")

    assert outcomes(results) == {"a.test.js::cart::one day": "skipped", "b.test.js": "failed"}
    assert "Cannot find module './gone'" in cases(results)["b.test.js"].output
    assert "one day" in (project.repo.path / "out.xml").read_text()


@pytest.mark.parametrize("runner", ["mocha", "tape"])
async def test_a_run_that_exits_early_is_never_a_pass(project, runner):
    project.needs_packages(runner)
    test = "it" if runner == "mocha" else "require('tape')"
    source = f"{test}('leaves', (t) => process.exit(0)); {test}('never runs', (t) => {{}})"
    results = await project.check({"a.js": source}, f"{runner} a.js")
    assert not weigh([], results).passed


@pytest.fixture(params=["node", NEW_NODE], ids=["usual", "24"])
def node(request, monkeypatch):
    """Ask for it before `project`, which reads PATH."""
    needs(request.param)
    folder = Path(shutil.which(request.param)).parent
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return subprocess.check_output(["node", "-v"], text=True)


async def test_a_test_file_that_node_runs_directly_reports_each_test(node, project):
    results = await project.check({"a.test.js": NODE}, "node -v && node a.test.js")

    assert results[0].output.startswith(node)
    expected = {"breaks": "failed", "adds (a+b)": "passed", "later": "skipped"}
    assert outcomes(results) == {f"a.test.js::{title}": expected[title] for title in expected}


@pytest.mark.parametrize("start", ["npm test", "NODE_OPTIONS=--experimental-vm-modules jest"])
async def test_jest_is_heard_though_the_command_replaces_node_options(project, start):
    project.needs_packages("jest")
    scripts = {"test": "NODE_OPTIONS=--experimental-vm-modules jest"}
    files = {
        "package.json": json.dumps({"type": "module", "scripts": scripts}),
        "tax.js": "export function rate() {\n  return 1\n}\n",
        "a.test.js": "import { rate } from './tax.js'\nit('adds', () => { rate() })",
    }
    (result,) = await project.check(files, start, changed={"tax.js": [2]})

    assert outcomes([result]) == {"a.test.js::adds": "passed"}
    assert result.coverage["tax.js"].ran == [2]


async def test_readline_edits_a_line_as_it_does_in_the_developer_s_shell(project):
    needs("node")
    script = """
        const input = new (require('stream').PassThrough)()
        const lines = require('readline').createInterface({ input, terminal: true })
        lines.write('ac'); lines.write(null, { name: 'left' }); lines.write('b')
        console.log(lines.line)
    """
    [result] = await project.check({"edit.js": script}, "node edit.js")
    assert result.output.strip() == "abc"
