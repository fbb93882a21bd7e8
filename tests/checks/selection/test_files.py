"""Which JavaScript test files, and which Go packages, a change can affect."""

import re

import pytest

from tests.support.checks import NEW_NODE, needs

pytestmark = pytest.mark.slow

SHOP = {
    "src/rate.js": "export const rate = 7\n",
    "src/tax.js": "import { rate } from './rate.js'\nexport const tax = () => rate\n",
    "src/cart.js": "export const total = () => 3\n",
    "src/unused.js": "export const none = 0\n",
    "fee.txt": "6\n",
    "test/[cart].test.js": "import { total } from '../src/cart.js'\nit('cart', () => {})\n",
    "test/rate.test.js": "import { rate } from '../src/rate.js'\nit('rate', () => {})\n",
    "test/tax.test.js": "import { tax } from '../src/tax.js'\nit('tax', () => { tax() })\n",
    "test/data.test.js": "import { readFileSync } from 'fs'\n"
    "it('data', () => { readFileSync('fee.txt') })\n",
    "test/child.test.js": "import { execSync } from 'child_process'\n"
    "it('child', () => { execSync('true') })\n",
}
CHANGES = {
    ("src/cart.js", "3", "4"): "cart child",
    ("src/unused.js", "0", "1"): "child",
    ("fee.txt", "6", "7"): "child data",
    ("package.json", "{", '{"main": "a.js", '): "all",
    ("test/tax.test.js", "tax()", "tax(1)"): "child tax",
    ("README.md", "", "A shop."): "",
    ("src/rate.js", "7", "8"): "child rate tax",
}
RUNNERS = {
    "jest": ("jest", False),
    "vitest": ("vitest run --globals", True),
    "jest 30": ("jest", False),
    "vitest 5": ("vitest run --globals", True),
    "mocha": ("mocha", False),
    "mocha with modules": ("mocha", True),
    "node": ("node --test", True),
    "new node": (f"{NEW_NODE} --test", True),
}


def as_commonjs(text):
    text = re.sub(r"import (.*) from (.*)", r"const \1 = require(\2)", text)
    return text.replace("export const ", "exports.")


@pytest.mark.parametrize("runner", RUNNERS)
async def test_a_change_affects_the_test_files_that_load_or_read_it(recorded, runner):
    command, has_modules = RUNNERS[runner]
    needs(NEW_NODE if runner == "new node" else "node")
    packages = {runner.split()[0]} - {"node", "new"}
    recorded.project.needs_packages(*packages, newer=runner[-1].isdigit())
    head = "import { it } from 'node:test'\n" * ("--test" in command)
    files = {path: head * path.startswith("test/") + text for path, text in SHOP.items()}
    files = {path: text if has_modules else as_commonjs(text) for path, text in files.items()}
    files["package.json"] = '{"type": "module"}' if has_modules else '{"private": true}'
    await recorded.run(files, f'PATH="$PWD/node_modules/.bin:$PATH" {command}')

    assert {change: recorded.affected(*change) for change in CHANGES} == CHANGES
    assert await recorded.run_affected() == (0, "child rate tax")
    recorded.affected("README.md", "", "A shop.")
    assert await recorded.run_affected() == (0, "")


@pytest.mark.parametrize("runner", ["vitest", "mocha with modules", "node", "new node"])
async def test_a_change_affects_the_test_files_that_load_a_build(recorded, runner):
    needs(NEW_NODE if runner == "new node" else "node")
    recorded.project.needs_packages(*{runner.split()[0]} - {"node", "new"})
    command, _ = RUNNERS[runner]
    head = "import { it } from 'node:test'\n" * ("--test" in command)
    files = {path: head * path.startswith("test/") + SHOP[path] for path in SHOP if "/" in path}
    files["test/built.test.js"] = f"{head}import '../dist/cart.mjs'\nit('built', () => {{}})\n"
    files |= {"package.json": '{"type": "module"}', ".gitignore": "node_modules\ndist\n"}
    build = "mkdir -p dist && cp src/cart.js dist/cart.mjs"
    await recorded.run(
        files | {"fee.txt": ""}, f'{build} && PATH="$PWD/node_modules/.bin:$PATH" {command}'
    )

    assert recorded.affected("src/cart.js", "3", "4") == "built cart child"
    assert recorded.affected("test/tax.test.js", "tax()", "tax(1)") == "child tax"


@pytest.mark.parametrize("newer", [False, True])
async def test_each_of_vitests_projects_leaves_the_unaffected_files_out(recorded, newer):
    needs("node")
    recorded.project.needs_packages("vitest", newer=newer)
    files = {f"{app}/{path}": SHOP[path] for app in "ab" for path in SHOP if "rate" in path}
    files["b/test/[cart].test.js"] = "it('cart', () => {})"
    files["b/test/page.test.js"] = (  # as jsdom runs a page's script
        "import vm from 'vm'\n"
        "it('page', () => vm.runInThisContext('1', { filename: 'http://a/b.js' }))"
    )
    projects = "['a', 'b'].map((root) => ({ test: { name: root, root, globals: true } }))"
    files["vitest.config.js"] = f"export default {{ test: {{ projects: {projects} }} }}"
    files["package.json"] = '{"type": "module"}'
    await recorded.run(files, "node_modules/.bin/vitest run --configLoader native")

    assert recorded.affected("a/src/rate.js", "7", "8") == "rate"
    assert await recorded.run_affected() == (0, "rate")


async def test_a_new_file_affects_the_test_files_whose_code_imports_by_a_glob(recorded):
    needs("node")
    recorded.project.needs_packages("vitest")
    files = {path: SHOP[path] for path in ("src/rate.js", "test/rate.test.js")} | {
        "src/pages.js": "export const pages = import.meta.glob('./pages/*.js')\n",
        "test/pages.test.js": "import '../src/pages.js'\nit('pages', () => {})\n",
        "package.json": '{"type": "module"}',
    }
    await recorded.run(files, "node_modules/.bin/vitest run --globals")

    assert recorded.affected("src/pages/home.js", "", "export default 1\n") == "pages"
    assert recorded.affected("src/rate.js", "7", "8") == "rate"


async def test_recording_calls_no_mock_of_the_file_system(recorded):
    needs("node")
    test = """
const fs = require('fs')
require('node:test')('mocks', ({ mock }) => {
  const write = mock.method(fs, 'writeFileSync', () => {})
  require('./fee.js')
  require('assert').equal(write.mock.callCount(), 0)
})
"""
    await recorded.run({"a.test.js": test, "fee.js": "// 6\n"}, "node --test")
    assert recorded.affected("fee.js", "6", "7") == "mocks"


async def test_a_change_affects_the_go_packages_that_import_it(recorded):
    needs("go")
    files = {"go.mod": "module example.com/shop\n\ngo 1.19\n"}
    packages = {"rate": "", "tax": 'import _ "example.com/shop/rate"', "cart": ""}
    for name, imports in packages.items():
        files[f"{name}/a.go"] = f"package {name}\n{imports}\nconst N = 7\n"
        test = f'import "testing"\nfunc Test{name.title()}(t *testing.T) {{}}'
        files[f"{name}/a_test.go"] = f"package {name}\n{test}\n"
    await recorded.run(files, "go test ./...")

    assert recorded.affected("rate/a_test.go", "{}", "{ }") == "rate"
    assert recorded.affected("cart/testdata/new.txt", "", "1") == "cart"
    assert recorded.affected("rate/a.go", "7", "8") == "rate tax"
    assert await recorded.run_affected() == (0, "rate tax")
