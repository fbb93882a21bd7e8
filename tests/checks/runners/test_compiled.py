import pytest

from coordinator.domain.evidence import cases
from tests.support.checks import needs, outcomes

GO = """package cart
import "testing"
func TestBreaks(t *testing.T) { t.Run("sub case", func(t *testing.T) { t.Error("own output") }) }
func TestAdds(t *testing.T) {}
func TestLater(t *testing.T) { t.Skip() }
"""
RUST = """
#[test] fn breaks() { panic!("own output") }
#[test] fn adds() {}
#[test] #[ignore] fn later() {}
"""
CMAKE = """cmake_minimum_required(VERSION 3.16)
project(shop NONE)
enable_testing()
add_test(NAME breaks COMMAND sh -c "echo own output; false")
add_test(NAME adds COMMAND true)
add_test(NAME later COMMAND sh -c "exit 77")
add_test(NAME unbuilt COMMAND no-such-program)
set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 77)
"""
PROJECTS = {
    "go": (
        "go test -C api -failfast ./...",
        {
            "api/go.mod": "module shop\ngo 1.18\n",
            "api/a_test.go": GO,
            "api/bad/a_test.go": "package bad\n?",
        },
        {
            "api::TestBreaks/sub_case": "failed",
            "api::TestAdds": "passed",
            "api::TestLater": "skipped",
            "api::TestBreaks": "failed",
            "api/bad": "failed",
        },
    ),
    "cargo": (
        "RUST_TEST_THREADS=2 cargo test -q --offline",  # with one, it names the test that aborts
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n[lib]\ndoctest = false\n',
            "src/lib.rs": RUST,
            "tests/crash.rs": "#[test] fn aborts() { std::process::abort() }",
        },
        {
            "src/lib.rs::breaks": "failed",
            "src/lib.rs::adds": "passed",
            "src/lib.rs::later": "skipped",
            "tests/crash.rs": "failed",
        },
    ),
    "ctest": (
        "cmake -B build && ctest --test-dir build",
        {"CMakeLists.txt": CMAKE},
        {
            "build::breaks": "failed",
            "build::adds": "passed",
            "build::later": "skipped",
            "build::unbuilt": "failed",
        },
    ),
}


@pytest.mark.parametrize("runner", PROJECTS)
async def test_a_runner_behind_a_script_reports_each_test_and_can_run_just_one(project, runner):
    needs(runner)
    command, files, expected = PROJECTS[runner]
    broken, sound, *_ = expected
    results = await project.check(files | {"ci": command}, "sh ci")

    assert outcomes(results) == expected
    assert "own output" in cases(results)[broken].output
    assert results[0].exit_code and '"Action"' not in results[0].output

    found = outcomes(await project.check({}, "sh ci", only=[sound]))
    assert found[sound] == "passed" and broken not in found


@pytest.mark.parametrize("folder", ["target/surefire-reports", "build/test-results/test"])
async def test_fresh_reports_of_maven_and_gradle_are_named_by_file_or_module(project, folder):
    report = '<testsuite><testcase classname="shop.CartTest" name="adds"/></testsuite>'
    files = {"sample": report, f"old/{folder}/TEST-a.xml": report}
    files["api/src/test/java/shop/CartTest.java"] = ""
    command = f"for m in api web; do mkdir -p $m/{folder}; cp sample $m/{folder}/TEST-a.xml; done"

    assert list(outcomes(await project.check(files, command))) == [
        "api/src/test/java/shop/CartTest.java::CartTest::adds",
        "web::shop.CartTest::adds",
    ]
