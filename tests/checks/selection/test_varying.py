from coordinator.checks.unstable_names import renamed, unstable_stems
from coordinator.domain.evidence import CaseResult, CheckResult, cases


def ran(*names):
    tests = [CaseResult(name=f"t.py::test_{name}", outcome="passed") for name in names]
    return [CheckResult(command="test", exit_code=0, tests=tests)]


def test_a_digit_in_the_name_of_a_test_that_varies_hides_no_removal_of_another():
    first, second = ran("old", "v2[0x7fa1]"), ran("old", "v2[0x7fb2]")
    stems = unstable_stems(first, second, ["t.py"])

    found = renamed(first, ran("new", "v2[0x55c3]"), {"base": stems})
    assert list(cases(found)) == ["t.py::test_old", "t.py::test_v2[0x55c3]"]
