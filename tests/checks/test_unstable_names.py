import pytest

from coordinator.checks.evidence import weigh
from coordinator.checks.unstable_names import may_be_unstable, renamed, unstable_stems
from coordinator.domain.evidence import CaseResult, CheckResult


def ran(*names, outcome="passed", file="t2.py"):
    tests = [CaseResult(name=f"{file}::{name}", outcome=outcome) for name in names]
    return [CheckResult(command="test", exit_code=0, tests=tests)]


def labels(first, second, after):
    stems = unstable_stems(first, second, may_be_unstable(first, after))
    return weigh(renamed(first, after, {"base": stems}), after).labels


@pytest.mark.parametrize(
    "names",
    [
        ("clock[1700000001]", "clock[1700000002]", "clock[1800000000]"),
        ("day[2026-12-31 23:58]", "day[2026-12-31 23:59]", "day[2027-01-01 00:00]"),
        ("of[<A at 0x7fa1>]", "of[<A at 0x7fb2>]", "of[<A at 0x55c3>]"),
        ("reads /tmp/tmpab_x", "reads /tmp/tmpaz9q", "reads /tmp/tmpkk3e"),
    ],
)
def test_a_name_that_differs_between_two_runs_of_the_base_is_the_same_test(names):
    assert labels(*(ran("steady", name) for name in names)) == {}


def test_a_file_that_does_not_load_by_itself_hides_no_removal():
    unloaded = [CaseResult(name="a.py", outcome="failed")]
    second = [CheckResult(command="test", exit_code=1, tests=unloaded)]

    found = labels(ran("old", file="a.py"), second, ran("new", file="a.py"))
    assert found == {"a.py::new": "new", "a.py::old": "removed"}


def test_an_unstable_test_that_already_failed_is_not_broken_by_the_patch():
    runs = (ran(f"clock[{now}]", outcome="failed") for now in range(3))
    assert labels(*runs) == {"t2.py::clock[2]": "already failing"}


def test_a_test_that_is_really_gone_is_still_missed():
    first, second = ran("steady", "at[1]", "at[2]"), ran("steady", "at[3]", "at[4]")
    assert labels(first, second, ran("other", "at[5]")) == {
        "t2.py::other": "new",
        "t2.py::steady": "removed",
        "t2.py::at[2]": "removed",
    }
