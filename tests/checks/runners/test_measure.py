import pytest

from coordinator.checks.changed_file import ChangedFile
from coordinator.checks.coverage import changed_code, with_coverage
from coordinator.checks.evidence import weigh
from tests.support.checks import PYTEST, PYTHON, needs
from tests.support.diffs import changed

TAX = '''"""Rates."""
from __future__ import annotations
def rate(kind):
    """In percent."""
    if kind == "food":
        # none at all
        return (
            0
        )
    else:
        return 20
'''
TEST_TAX = "import tax\ndef test_toys(): assert tax.rate('toys') == 20\ndef test_other(): pass\n"
TAX_JS = """function rate(kind) {
  if (kind === 'food') {
    // none at all
    return 0
  }
  return 20
}
module.exports = { rate }
"""
TAX_TS = """interface Unused {
  kind: string
}
export function rate(kind: string): number {
  if (kind === 'food') {
    return 0
  }
  return 20
}
"""


async def evidence_of(project, changed, others, *checks, **options):
    lines = {path: list(range(1, text.count("\n") + 1)) for path, text in changed.items()}
    results = await project.check(changed | others, *checks, changed=lines, **options)
    evidence = with_coverage(weigh([], results), lines, results)
    assert evidence.passed, evidence.failures
    return evidence, results


async def test_python_lines_that_no_test_ran_and_the_tests_that_ran_the_others(project):
    changed = {"tax.py": TAX, "unused.py": "# Nobody imports this.\nRATE = 1\n"}
    evidence, (result,) = await evidence_of(project, changed, {"test_tax.py": TEST_TAX})

    assert evidence.untested == {"tax.py": [7, 8], "unused.py": [2]}
    assert result.coverage["tax.py"].tests == {
        5: ["test_tax.py::test_toys"],
        11: ["test_tax.py::test_toys"],
    }


async def test_a_script_that_a_test_starts_is_not_called_untested(project):
    test = "import os\ndef test_it(): assert os.system('python tool.py') == 0\n"
    evidence, _ = await evidence_of(project, {"tool.py": "print(1)\n"}, {"test_tool.py": test})
    assert (evidence.untested, evidence.unmeasured) == (None, ["tool.py"])


@pytest.mark.parametrize("is_current", [True, False])
async def test_an_installed_copy_counts_only_if_it_is_this_commits(project, is_current):
    copy = "env/site-packages/tax.py"
    others = {copy: TAX if is_current else TAX + "# old", "tests/test_tax.py": TEST_TAX}
    command = f"PYTHONPATH=env/site-packages:$PYTHONPATH {PYTEST}"
    evidence, _ = await evidence_of(project, {"src/tax.py": TAX}, others, command)

    assert evidence.verified is is_current
    if not is_current:
        assert evidence.not_loaded == [f"the tests loaded {copy} in place of src/tax.py"]


async def test_a_compiled_file_that_no_check_built_is_not_verified(project):
    needs("cc")
    changed, tests = {"fast.c": "int rate;\n"}, {"test_a.py": "def test_a(): pass"}
    evidence, _ = await evidence_of(project, changed, tests)
    assert (evidence.verified, evidence.not_loaded) == (False, ["no check built fast.c"])

    evidence, _ = await evidence_of(project, changed, tests, PYTEST, "cc -c fast.c")
    assert (evidence.verified, evidence.unmeasured) == (True, ["fast.c"])


@pytest.mark.parametrize(
    ("command", "built", "left_out", "others"),
    [
        (
            "cargo test --offline --lib",
            {"src/lib.rs": '#[cfg(feature = "more")]\nmod more;\n#[test]\nfn a() {}\n'},
            "src/more.rs",
            {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n[features]\nmore = []\n'},
        ),
        (
            f"cc -MD -c a.c && {PYTEST}",
            {"a.c": "int a;\n"},
            "b.c",
            {"test_a.py": "def test_a(): 1"},
        ),
    ],
)
async def test_the_compilers_own_list_says_which_files_it_built(
    project, command, built, left_out, others
):
    needs(command.split()[0])
    evidence, _ = await evidence_of(project, built | {left_out: "not code\n"}, others, command)
    assert evidence.not_loaded == [f"no check built {left_out}"]


async def test_a_script_or_a_query_is_not_implied_to_have_run(project):
    files = [changed(path, None, "1\n").diff for path in ("bin/deploy", "a.sql", "README")]
    assert list(changed_code(map(ChangedFile, files))) == ["bin/deploy", "a.sql"]


@pytest.mark.parametrize(
    ("command", "header"),
    [
        ("node --test", "const { it } = require('node:test')"),
        ("jest", ""),
        ("c8 --check-coverage --lines 50 mocha tax.test.js", ""),
        ("nyc mocha --timeout 0 tax.test.js", ""),
    ],
)
async def test_javascript_lines_come_from_v8(project, command, header):
    project.needs_packages("jest", "c8", "nyc", "mocha")
    test = f"{header}\nit('toys', () => {{ require('./tax').rate('toys') }})"
    others = {"package.json": "{}", "tax.test.js": test}
    evidence, _ = await evidence_of(project, {"tax.js": TAX_JS}, others, command)
    assert evidence.untested == {"tax.js": [4]}


@pytest.mark.parametrize("newer", [False, True])
@pytest.mark.parametrize("pool", ["forks", "threads"])
async def test_typescript_lines_come_through_source_maps(project, pool, newer):
    project.needs_packages("vitest", newer=newer)
    test = "import { rate } from './tax'\nit('toys', () => { rate('toys') })"
    others = {"package.json": "{}", "tax.test.ts": test}
    command = f"vitest run --globals --pool={pool}"
    evidence, _ = await evidence_of(project, {"tax.ts": TAX_TS}, others, command)
    assert evidence.untested == {"tax.ts": [6]}


async def test_an_earlier_build_of_a_changed_file_verifies_nothing(project):
    needs("node")
    others = {
        "dist/tax.js": f"{TAX_JS}//# sourceMappingURL=tax.js.map",
        "dist/tax.js.map": '{"sources": ["../tax.ts"], "sourcesContent": ["old"], "mappings": ""}',
        "tax.test.js": "require('node:test')('toys', () => { require('./dist/tax').rate() })",
    }
    evidence, _ = await evidence_of(project, {"tax.ts": TAX_TS}, others, "node --test")
    assert not evidence.verified and "dist/tax.js, an earlier build" in evidence.not_loaded[0]


async def test_go_lines_come_from_its_profile_whichever_package_tests_them(project):
    needs("go")
    code = 'package tax\nfunc Rate(k string) int {\nif k == "food" {\nreturn 0\n}\nreturn 20\n}\n'
    test = 'package shop\nimport ("testing"; "shop/tax")\nfunc TestA(*testing.T) { tax.Rate("") }'
    others = {"go.mod": "module shop\ngo 1.18\n", "a_test.go": test}
    evidence, _ = await evidence_of(project, {"tax/tax.go": code}, others, "go test .")
    assert evidence.untested == {"tax/tax.go": [4]}


@pytest.mark.parametrize(
    "report",
    [
        "TN:\nSF:tax.rb\nDA:1,3\nDA:2,0\nend_of_record\n",
        '<coverage><sources><source>api</source></sources><class filename="tax.rb"><lines>'
        '<line number="1" hits="3"/><line number="2" hits="0"/></lines></class></coverage>',
    ],
    ids=["lcov", "cobertura"],
)
async def test_the_coverage_setting_serves_any_language(project, report):
    changed, others = {"api/tax.rb": "a\nb\nend\n"}, {"sample": report}
    evidence, _ = await evidence_of(project, changed, others, "cp sample api/out", coverage="*/out")
    assert evidence.untested == {"api/tax.rb": [2]}

    evidence, _ = await evidence_of(project, changed, {}, f"{PYTHON} -V", coverage="*/out")
    assert evidence.untested is None, "a report of an earlier run says nothing"


BRANCHES = """import functools
if functools:
    @functools.cache
    def rate():
        if rate:
            global seen
            kind: str
            seen = 1
rate()
"""
TRACER = """import sys
def trace(frame, event, _):
    if frame.f_code.co_filename.endswith("tax.py"):
        print(event, frame.f_lineno)
        return trace
sys.settrace(trace)
import tax
"""


async def test_measuring_shows_the_projects_own_coverage_no_new_path(project):
    files, command = {"tax.py": BRANCHES, "own.py": TRACER}, f"{PYTHON} own.py"
    (plain,) = await project.check(files, command)
    (measured,) = await project.check({}, command, changed={"tax.py": [*range(1, 10)]})

    assert measured.output == plain.output
    assert 8 in measured.coverage["tax.py"].ran


COMPONENTS = {
    "vue": (
        "import plugin from '@vitejs/plugin-vue'",
        "import { createSSRApp } from 'vue'\nimport { renderToString } from 'vue/server-renderer'\n"
        "it('draws', () => renderToString(createSSRApp(Tax)))",
        "<template>\n  <p>{{ rate() }}</p>\n"
        '  <b v-if="rate() > 50">\n    {{ idle() }}\n  </b>\n</template>\n',
    ),
    "svelte": (
        "import { svelte as plugin } from '@sveltejs/vite-plugin-svelte'",
        "import { render } from 'svelte/server'\nit('draws', () => { render(Tax).body })",
        "\n<p>{rate()}</p>\n{#if rate() > 50}\n  {idle()}\n{/if}\n\n",
    ),
}
SCRIPT = """<script {}lang="ts">
function rate(): number {{
  return 20
}}
function idle(): number {{
  return 0
}}
</script>
"""


@pytest.mark.parametrize("kind", COMPONENTS)
async def test_a_components_script_and_template_are_measured(project, kind):
    project.needs_packages("vitest", kind)
    plugin, test, template = COMPONENTS[kind]
    name, script = f"Tax.{kind}", SCRIPT.format("setup " * (kind == "vue"))
    changed = {name: f"{script}{template}<style>\np {{ color: red }}\n</style>\n"}
    others = {
        "package.json": '{"type": "module"}',
        "vite.config.js": f"{plugin}\nexport default {{ plugins: [plugin()], cacheDir: 'cache' }}",
        "tax.test.js": f"import Tax from './{name}'\n{test}",
    }
    command = "vitest run --globals --configLoader native"
    evidence, (result,) = await evidence_of(project, changed, others, command)

    assert {3, 10} <= set(result.coverage[name].ran)
    assert {6, 12} <= set(evidence.untested[name]) <= {5, 6, 12, 13}


@pytest.mark.parametrize("folder", ["target/site/jacoco", "build/reports/jacoco/test"])
async def test_jacocos_report_is_read_unasked_and_for_its_own_module(project, folder):
    report = (
        '<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="web">'
        '<package name="shop"><sourcefile name="Tax.java"><line nr="2" mi="0" ci="3"/>'
        '<line nr="3" mi="2" ci="0"/></sourcefile></package></report>'
    )
    source = "class Tax {\n  int a() { return 1; }\n  int b() { return 2; }\n}\n"
    changed = {f"{module}/src/main/java/shop/Tax.java": source for module in ("api", "web")}
    command = f"mkdir -p web/{folder} && cp sample web/{folder}/jacoco.xml"
    evidence, _ = await evidence_of(project, changed, {"sample": report}, command)

    assert evidence.untested == {"web/src/main/java/shop/Tax.java": [3]}
    assert evidence.unmeasured == ["api/src/main/java/shop/Tax.java"]
