"""A commit's evidence and risk, with no session."""

import asyncio
import re

import pytest

from coordinator.checks.checker import temporary_checker
from coordinator.checks.code_lines import same_code
from coordinator.checks.coverage import was_exercised
from coordinator.checks.risk.check_scripts import CheckScripts
from coordinator.checks.verify import Change, verify, verify_together, verify_whole
from coordinator.domain.evidence import CheckResult
from coordinator.domain.settings import Settings
from coordinator.journal.logs import UNLOGGED, Log
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from tests.support.checks import PYTEST
from tests.support.team import PROJECT, PYTEST_PROJECT

SHOP = {"shop.py": PROJECT["shop.py"], "test_shop.py": PYTEST_PROJECT["test_shop.py"]}
HARMLESS = {"shop.py": SHOP["shop.py"].replace("sum(prices)", "sum(prices, 0)")}
CYPRESS = {"cypress/pay.cy.js": "it('pays', () => {})\n"}


@pytest.fixture
def verified(project):
    async def verified(files, changes, *checks, log=UNLOGGED):
        base, commit = project.repo.commit(files), project.repo.commit(changes)
        project.repo.git("reset", "--hard", base)
        repository = Repository(locate(project.repo.path))
        settings = Settings(check=list(checks)) if checks else Settings()
        async with temporary_checker(repository, settings, base) as checker:
            return await verify(checker, Change(base, commit, base), log)

    return verified


async def test_low_risk_needs_every_changed_file_exercised(verified):
    evidence, risk, _ = await verified(
        SHOP, HARMLESS | {"tax.py": "RATE = 1\n", "A.md": "a"}, PYTEST
    )
    assert (evidence.unexercised, risk.tier) == (["tax.py"], "medium")


async def test_a_file_with_no_probe_is_spoilt_to_see_whether_a_check_uses_it(verified):
    files = {"till.cfg": "3\n", "unused.cfg": "3\n", "verify.sh": "grep -x '[0-9]' till.cfg"}
    used = await verified(files, {"till.cfg": "4\n"}, "sh verify.sh")
    partly = await verified({"A.md": "a"}, {"till.cfg": "4\n", "unused.cfg": "4\n"}, "sh verify.sh")

    assert used.risk.tier == "low"
    assert (partly.evidence.unexercised, partly.risk.tier) == (["unused.cfg"], "medium")


async def test_a_linter_that_notices_a_spoilt_file_has_not_exercised_it(verified):
    checks = (PYTEST, "sh -n till.sh # lint")
    evidence, _, _ = await verified(SHOP | {"till.sh": "true\n"}, {"till.sh": "false\n"}, *checks)
    assert evidence.unexercised == ["till.sh"]


async def test_a_type_checker_that_compiles_runs_before_the_tests_of_an_experiment(verified):
    files = {"till.cfg": "3\n", "unused.cfg": "3\n", "tsc": "cp till.cfg built"}
    _, risk, _ = await verified(files, {"unused.cfg": "4\n"}, "sh tsc", "test $(cat built) = 3")
    assert risk.reasons == ["No check was seen to exercise: unused.cfg"]


async def test_a_linter_is_not_run_again_to_see_whether_a_test_is_flaky(verified, tmp_path):
    log = Log(tmp_path / "log", mask=str)
    broken = {"shop.py": SHOP["shop.py"].replace("sum(prices)", "0")}
    evidence, _, _ = await verified(SHOP, broken, "true # lint", PYTEST, log=log)

    assert evidence.labelled("broken") == ["test_shop.py::test_total"]
    assert [log.path.read_text().count(f"check {each}") for each in ("true", PYTEST)] == [1, 2]


async def test_code_broken_with_its_test_edited_to_match_is_high_but_not_for_security(verified):
    broken = {
        name: text.replace("sum(prices)", "0").replace("== 3", "== 0")
        for name, text in SHOP.items()
    }
    _, risk, _ = await verified(SHOP, broken, PYTEST)

    assert (risk.tier, risk.security) == ("high", False)
    assert "test_shop.py::test_total" in risk.reasons[0]


async def test_tests_that_detected_checks_leave_out_are_high_risk(verified):
    _, risk, _ = await verified(SHOP | CYPRESS, HARMLESS)
    assert risk.tier == "high" and "cypress/pay.cy.js" in risk.reasons[0]


async def test_a_script_that_exits_0_without_its_tests_does_not_vouch_for_them(verified):
    _, risk, _ = await verified(SHOP | CYPRESS, HARMLESS, PYTEST, "no-such-cypress run || true")
    assert risk.tier == "medium" and "cypress/pay.cy.js" in risk.reasons[0]


async def test_a_script_that_reports_nothing_is_seen_to_run_its_tests(verified):
    files = SHOP | {"test_till.sh": "[ 1 = 1 ]\n"}
    _, risk, _ = await verified(files, HARMLESS, PYTEST, "sh test_till.sh")
    assert risk.reasons == []


async def test_an_old_complaint_of_a_real_linter_passes_and_a_new_one_does_not(verified):
    files, ruff = SHOP | {"old.py": "import os\n"}, "ruff check --no-cache --select F"
    harmless = await verified(files, HARMLESS, PYTEST, ruff)
    untidy = await verified({"A.md": "a"}, {"old.py": "import re\nimport os\n"}, PYTEST, ruff)

    assert (harmless.evidence.excused, harmless.risk.tier) == ([ruff], "low")
    assert "`re` imported but unused" in untidy.evidence.failures[0]


@pytest.mark.parametrize("said", ["rules.yml:3: unknown rule", "Internal error at plugin.py:3"])
async def test_a_linter_s_crash_is_not_excused_as_an_old_complaint(verified, said):
    files = SHOP | {"own-lint": f"echo '{said}'; exit 1\n"}
    _, risk, _ = await verified(files, HARMLESS, PYTEST, "sh own-lint")
    assert risk.tier == "medium" and "not seen to read the patch: `sh own-lint`" in risk.reasons[0]


@pytest.mark.parametrize(("deleted", "tier"), [("    a = 1\n", "low"), ("    b = 2\n", "medium")])
async def test_a_deletion_is_exercised_only_in_a_function_that_is_called(verified, deleted, tier):
    code = "def total(prices):\n    a = 1\n    return sum(prices)\n\n\n"
    code += "def unused():\n    print()\n    b = 2\n"
    files, changes = SHOP | {"shop.py": code}, {"shop.py": code.replace(deleted, "")}
    assert (await verified(files, changes, PYTEST)).risk.tier == tier


@pytest.mark.parametrize("place", ["tax.py", "tax.rst"])
async def test_a_doctest_is_tried_as_it_was(verified, place):
    def project(rate):
        example = f"\n    >>> import tax; tax.rate()\n    {rate}\n"
        code = f'def rate():\n    """{example * (place == "tax.py")}    """\n    return {rate}\n'
        return {place: example} | {"tax.py": code}

    check = f"{PYTEST} --doctest-modules --doctest-glob=*.rst"
    _, risk, _ = await verified(project(3), project(4), check)
    assert risk.reasons[0].startswith(f"The tests as they were fail on its code: {place}")


async def test_a_test_that_ran_does_not_vouch_for_its_namesake(verified):
    files = SHOP | {"slow/test_till.py": SHOP["test_shop.py"]}
    _, risk, _ = await verified(files, HARMLESS, f"{PYTEST} test_shop.py")
    assert "slow/test_till.py" in risk.reasons[0]


async def test_an_edited_test_is_tried_as_it_was_whatever_its_file_is_called(verified):
    files = {"shop.py": SHOP["shop.py"], "examples.py": SHOP["test_shop.py"]}
    broken = {k: v.replace("sum(prices)", "0").replace("== 3", "== 0") for k, v in files.items()}
    _, risk, _ = await verified(files, broken, f"{PYTEST} examples.py")
    assert risk.tier == "high" and "examples.py::test_total" in risk.reasons[0]


async def test_rust_s_tests_are_tried_as_they_were_under_its_new_code(verified):
    code = (
        "fn total() -> u8 {{ {0} }}\n#[cfg(test)]\nmod tests {{\n    const TOTAL: u8 = {0};\n}}\n"
    )
    agree = 'test "$(grep -o " [34]" till.rs | uniq | wc -l)" -eq 1'
    _, risk, _ = await verified({"till.rs": code.format(3)}, {"till.rs": code.format(4)}, agree)
    assert risk.reasons[0].startswith("The tests as they were fail")


async def test_a_spoilt_file_is_not_cleared_by_a_longer_name(verified):
    check = "grep -x '[0-9]' web/till.cfg || { echo web/till.cfg is wrong; exit 1; }"
    paths = ("till.cfg", "web/till.cfg")
    evidence, _, _ = await verified(dict.fromkeys(paths, "3\n"), dict.fromkeys(paths, "4\n"), check)
    assert evidence.unexercised == ["till.cfg"]


@pytest.mark.parametrize(
    ("path", "old", "new", "same"),
    [
        ("a.py", 'def f():\n    """A."""\n    g()  # a\n', "def f():\n    # b\n    g()\n", True),
        ("a.ts", "/** A */\nf(1)\n", "f(\n  1 // b\n)\n", True),
        ("a.py", 'SQL = """\nselect a\n"""\n', 'SQL = """\nselect b\n"""\n', False),
        ("a.py", "if a:\n    f()\n    g()\n", "if a:\n    f()\ng()\n", False),
        ("a.js", "if (a) {\n  f()\n} else {\n  g()\n}\n", "if (a) {\n  f()\n  g()\n}\n", False),
        ("a.js", "'use server'\nf()\n", "f()\n", False),
        ("a.go", "//go:build linux\npackage a\n", "//go:build js\npackage a\n", False),
        (
            "a.go",
            'type A struct {\n\tB int `json:"b"`\n}\n',
            "type A struct {\n\tB int\n}\n",
            False,
        ),
    ],
)
def test_only_comments_and_layout_need_no_check(path, old, new, same):
    assert same_code(path, old, new) == same


def test_a_linter_that_loads_a_file_has_not_exercised_it():
    loaded = CheckResult(command="eslint .", exit_code=0, loaded=["rule.js"])
    assert was_exercised("rule.js", [loaded]) is None


@pytest.mark.parametrize(
    ("command", "stops"),
    [
        ("turbo run lint", True),
        ("pnpm -r typecheck", True),
        ("make ruff mypy", True),
        ("turbo run lint --continue", False),
        ("make lint", False),
    ],
)
def test_one_package_s_old_complaint_may_keep_the_others_from_being_checked(command, stops):
    assert CheckScripts([command], lambda _: "").chain_steps == stops


async def test_a_new_test_that_never_ends_without_the_patch_does_not_hold_up_the_verdict(
    verified, monkeypatch
):
    monkeypatch.setattr("coordinator.checks.experiments.SPARE_SECONDS", 0)
    stuck = SHOP | {"till.py": "import time\ndef close():\n    time.sleep(3000)\n"}
    fixed = {"till.py": "def close():\n    return\n"}
    fixed["test_till.py"] = "import till\ndef test_closes():\n    till.close()\n"
    evidence, _, _ = await verified(stuck, fixed, PYTEST)
    assert evidence.passed and evidence.new_tests_fail_without_patch is None


async def test_a_check_that_only_recording_breaks_is_run_without_it(verified):
    fussy = "import builtins\nassert not hasattr(builtins, '__check_map__')\n"
    evidence, _, _ = await verified(SHOP | {"conftest.py": fussy}, HARMLESS, PYTEST)
    assert evidence.passed and evidence.passed_tests == 2


async def test_a_coverage_floor_in_a_step_of_its_own_waits_for_the_whole_suite(
    project, monkeypatch
):
    monkeypatch.setattr("coordinator.checks.selection.QUICK_SUITE", 0)
    test = "def test_it():\n    open('{}.ran', 'w').close()\n"
    floor = "ls a.ran b.ran || { echo Coverage is under the threshold; exit 2; } # lint"
    base = project.repo.commit({f"test_{name}.py": test.format(name) for name in "ab"})
    kept, lowered = (project.repo.commit({"test_a.py": test.format(n)}) for n in ("./a", "c"))
    repository, settings = Repository(locate(project.repo.path)), Settings(check=[PYTEST, floor])

    async with temporary_checker(repository, settings, base) as checker:
        for commit, reaches_it in ((kept, True), (lowered, False)):
            change = Change(base, commit, base, affected_only=True)
            some = (await verify(checker, change, UNLOGGED)).evidence
            assert some.passed and some.not_run
            assert (await verify_whole(checker, change, UNLOGGED)).evidence.passed == reaches_it


async def test_what_a_floor_says_of_part_of_the_tests_is_no_new_complaint(project, monkeypatch):
    monkeypatch.setattr("coordinator.checks.selection.QUICK_SUITE", 0)
    test = "def test_it():\n    open('{}.ran', 'w').close()\n"
    table = "for f in *.ran; do echo app/$f.py:1 50%; done; echo Coverage is under the threshold"
    floor = f"ls a.ran b.ran 2>/dev/null || {{ {table}; exit 2; }} # lint"
    start = project.repo.commit({f"test_{name}.py": test.format(name) for name in "ab"})
    base, commit = (project.repo.commit({f"test_{n}.py": test.format(f"./{n}")}) for n in "ab")
    repository, settings = Repository(locate(project.repo.path)), Settings(check=[PYTEST, floor])

    async with temporary_checker(repository, settings, start) as checker:
        await checker.results_at(start)
        assert (await checker.results_at(base))[0].carried
        change = Change(base, commit, base, affected_only=True)
        assert (await verify(checker, change, UNLOGGED)).evidence.passed


async def test_a_renamed_test_has_only_its_own_file_run_again_on_the_base_and_only_once(project):
    files = {"test_a.py": "def test_old(): 0\n", "test_b.py": "def test_other(): 0\n"}
    base = project.repo.commit(files)
    commit = project.repo.commit({"test_a.py": "def test_new(): 0\n"})
    log = Log(project.repo.path.parent / "log", str)
    repository, settings = Repository(locate(project.repo.path)), Settings(check=[PYTEST])
    async with temporary_checker(repository, settings, base) as checker:
        change = Change(base, commit, base)
        evidence, _, _ = await verify_together(checker, change, log)
        await verify_whole(checker, change, log)

    assert evidence.labelled("removed") == ["test_a.py::test_old"]
    assert re.findall(r"(\d) passed in", log.path.read_text()) == ["2", "1"]


async def test_the_base_of_a_trusted_commit_is_set_up_with_the_network_too(project):
    varying = (
        "import pytest, uuid\n@pytest.mark.parametrize('id', [uuid.uuid4().hex])\ndef test(id): 0\n"
    )
    base = project.repo.commit({"test_id.py": varying, "requirements.txt": "old\n"})
    commit = project.repo.commit({"requirements.txt": "new\n"})
    settings = Settings(check=[PYTEST], setup='test -z "$UV_OFFLINE"')
    async with temporary_checker(Repository(locate(project.repo.path)), settings, base) as checker:
        await checker.results_at(base)
        evidence, _, _ = await verify(checker, Change(base, commit, trusted=commit), UNLOGGED)

    assert evidence.passed and not evidence.labelled("removed")


async def test_patches_that_arrive_together_share_one_look_at_the_machine(project, monkeypatch):
    base, looks = project.repo.commit(SHOP), []
    repository = Repository(locate(project.repo.path))
    async with temporary_checker(repository, Settings(check=["true"]), base) as checker:
        monkeypatch.setattr("coordinator.checks.checker.SAME_MOMENT", 600)
        monkeypatch.setattr(checker.cache, "look", lambda: looks.append(1) or "machine")
        await asyncio.gather(*(checker.refresh() for _ in range(8)))

    assert len(looks) == 1
