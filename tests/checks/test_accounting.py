import pytest

from coordinator.checks.accounting import alike, bearing_on, unrun_tests
from coordinator.domain.evidence import CaseResult, CheckResult

PYTHON, JS = "def test_a(): ...\n", "it('adds two prices', () => {})\n"


def unrun(files, outcomes):
    tests = [CaseResult(name=name, outcome=outcome) for name, outcome in outcomes.items()]
    results = [CheckResult(command="test", exit_code=0, tests=tests)]
    return unrun_tests(files, results, lambda paths: {p: files[p].encode() for p in paths})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tests/test_b.py", PYTHON),
        ("app/tests.py", PYTHON),
        ("app/tests.py", "def test_a() -> None: ...\n"),
        ("app/tests.py", "def test_a() -> Iterator[None]: ...\n"),
        ("tests/TillTest.php", "<?php class TillTest { function testTotal() {} }"),
        ("cypress/e2e/home.cy.ts", JS),
        ("test/till.js", JS),
        ("spec/till_spec.rb", "RSpec.describe('till') do\n  it 'adds' do\n"),
        ("db/db_test.go", "//go:build integration\nfunc TestQuery(t *testing.T) {}\n"),
        ("features/pay.feature", "Scenario: paying\n"),
        ("test/till_test.gleam", "pub fn total_test() { assert True }\n"),
    ],
)
def test_a_test_file_in_any_language_is_named_if_no_check_ran_it(path, text):
    files = {"tests/test_a.py": PYTHON, path: text}
    assert unrun(files, {"tests/test_a.py::test_a": "passed"}) == [path]


@pytest.mark.parametrize(
    ("path", "text", "reported"),
    [
        ("db/db_test.go", "func TestQuery(t *testing.T) {}\n", "db::TestQuery/one"),
        ("db_test.go", "func TestQuery(t *testing.T) {}\n", "TestQuery"),
        ("tests/it/sums.rs", "#[test]\nfn adds() {}\n", "tests/it/main.rs::sums::adds"),
        ("src/till/tests.rs", "#[test]\nfn adds() {}\n", "src/lib.rs::till::tests::adds"),
        (
            "src/test/java/TillTest.java",
            "class TillTest { @Test void adds() {} }",
            "a.TillTest::adds",
        ),
        ("test/till.js", JS, "adds two prices::should be equal"),
    ],
)
def test_a_runner_that_names_no_file_is_matched_by_its_tests_names(path, text, reported):
    assert unrun({path: text}, {reported: "passed"}) == []


@pytest.mark.parametrize(
    ("path", "text", "reported"),
    [
        ("db/db_test.go", "func TestNew(t *testing.T) {}\n", "api::TestNew"),
        ("db/db_test.go", "func TestNew(t *testing.T) {}\n", "TestNew"),
        ("b/tests/api.rs", "#[test]\nfn adds() {}\n", "a/tests/api.rs::adds"),
        ("tests/it/slow.rs", "#[test]\nfn adds() {}\n", "tests/it/main.rs::sums::adds"),
    ],
)
def test_a_namesake_in_another_package_or_module_does_not_count(path, text, reported):
    assert unrun({path: text}, {reported: "passed"}) == [path]


def test_python_that_no_runner_would_collect_is_a_test_only_where_its_like_are_run():
    files = dict.fromkeys(("tests/test_a.py", "tests/a.py", "tests/b.py"), PYTHON)
    assert unrun(files, {"tests/test_a.py::test_a": "passed"}) == []
    assert unrun(files, {"tests/a.py::test_a": "passed"}) == ["tests/b.py", "tests/test_a.py"]


def test_helpers_fixtures_and_data_are_no_tests():
    files = {
        "tests/helpers.py": "def make(): ...\n",
        "tests/base_test_case.py": "class Base(unittest.TestCase):\n    def setUp(self): ...\n",
        "tests/fixtures/app/test_a.py": PYTHON,
        "src/test-utils.ts": "export const render = () => /a/.test('a')\n",
        "test/render.ts": "/**\n * it('shows', () => render())\n */\n",
        "tests/lexed/test_ada.adb.output": "'Assert' Name\n",
        "test_data.json": '{"test": 1}',
        "requirements/tests.in": "pytest\ntest-helpers\n",
        "scripts/test.sh": "pytest\n",
        "scripts/test-local.sh": "docker compose run tests\n",
        "test/samples.ts": "export const text = 'Made with `markdown-it`'\n",
        "src/latest.py": PYTHON,
        "src/filters/tests.py": "def test_odd(value: int) -> bool:\n    return value % 2 == 1\n",
    }
    assert unrun(files, {}) == []


def test_a_file_that_does_not_load_or_is_all_skipped_was_not_run():
    files = dict.fromkeys(("test_a.py", "test_b.py", "test_c.py"), PYTHON)
    outcomes = {
        "test_a.py": "failed",
        "test_b.py::test_a": "skipped",
        "test_c.py::test_a": "failed",
    }
    assert unrun(files, outcomes) == ["test_a.py", "test_b.py"]


@pytest.mark.parametrize(
    ("changed", "bearing"),
    [
        ("README.md", []),
        ("app/Till.php", ["tests/TillTest.php", "e2e/pay.spec.ts"]),
        ("web/Till.vue", ["web/a.test.js", "e2e/pay.spec.ts"]),
        ("schema.sql", ["tests/TillTest.php", "web/a.test.js", "e2e/pay.spec.ts"]),
    ],
)
def test_tests_bear_on_their_own_language_on_data_and_end_to_end(changed, bearing):
    tests = ["tests/TillTest.php", "web/a.test.js", "e2e/pay.spec.ts"]
    assert bearing_on([changed], tests) == bearing


def test_tests_that_the_project_skips_on_purpose_are_not_missed():
    files = {
        "test_a.py": "@pytest.mark.skipif(sys.platform != 'win32')\n" + PYTHON,
        "test_b.py": "@pytest.mark.skipif(not database())\n" + PYTHON,
        "test_c.py": "# sys.platform\n" + PYTHON,
    }
    outcomes = {"test_a.py::test_a": "skipped", "test_b.py::test_a": "skipped"}
    assert unrun(files, outcomes) == ["test_b.py", "test_c.py"]


def test_a_java_class_is_not_run_for_sharing_a_method_s_name():
    text = "class {} {{ @Test void loads() {{}} }}"
    unit, slow = "test/com/example/ATest.java", "test/com/example/SlowIT.java"
    files = {unit: text.format("ATest"), slow: text.format("SlowIT")}
    assert unrun(files, {"com.example.ATest::loads": "passed"}) == [slow]


def test_tests_that_need_more_than_the_others_are_spoilt_apart():
    tests = ["tests/unit/a.sh", "tests/integration/a.sh", "tests/e2e/a.sh", "tests/b.sh"]
    assert sorted(map(len, alike(tests))) == [1, 1, 2]


def test_go_tests_for_another_platform_or_version_are_not_missed_if_their_package_ran():
    test = "func TestOpen(t *testing.T) {}\n"
    files = {
        "db/file_windows_test.go": test,
        "db/new_test.go": f"//go:build go1.99 && (linux || darwin)\n{test}",
        "db/slow_test.go": f"//go:build linux && integration\n{test}",
        "web/file_linux_test.go": test,
    }
    missed = ["db/slow_test.go", "web/file_linux_test.go"]
    assert unrun(files, {"db::TestQuery": "passed"}) == missed
