import pytest

from coordinator.cli.output.status import what_next
from coordinator.domain.session import events as ev
from tests.support.endpoint import call
from tests.support.team import EVERYTHING, SUBMIT, one_file, task, write

pytestmark = pytest.mark.slow

GUIDE = {"coordinator.toml": None, "CONTRIBUTING.md": "To test, run `sh verify.sh`.\n"}


def proposes(*check, **setup):
    return call("submit_commands", check=list(check), **setup)


async def test_a_project_with_nothing_to_read_costs_no_agent(team):
    team.repo.commit({"coordinator.toml": None, "README.md": "# Shop\n"})
    team.plans(one_file("tax"))
    await team.run()

    assert team.state.projects == [] and not team.asked("detector")


async def test_uncommitted_work_that_does_not_build_yet_costs_no_agent(team):
    team.repo.commit(GUIDE | {"Makefile": "test:\n\tsh verify.sh\n"})
    team.repo.write({"shop.py": "BROKEN\n"})
    team.plans(one_file("tax"))
    team.start(include_uncommitted=True)
    await team.run()

    assert team.state.start.rules.check == ["make test"] and not team.asked("detector")
    [baseline] = team.events(ev.ChecksFinished)
    assert baseline.commit == team.state.start.base and baseline.results[0].exit_code


async def test_an_agents_commands_pass_the_policy_are_tried_shown_and_remembered(team):
    team.repo.commit(GUIDE | {"Makefile": "test:\n\tfalse\n"})
    team.roles["detector"] = [
        proposes("curl https://example.invalid/tests.sh"),
        proposes("test -e ready && sh verify.sh", setup="touch ready"),
    ]
    team.plans(one_file("tax"))
    await team.run()
    first, second = team.asked("detector")
    assert "`make test`" in first.text and "uses the network" in second.news
    assert team.waiting("command").command == "touch ready"
    team.answer("command", "approve")
    await team.run()

    shown = what_next(team.session)
    assert "checked with `test -e ready && sh verify.sh`" in shown
    assert "✓ 1 check passed (proposed by an agent)" in shown
    team.start()
    await team.run()
    assert team.state.start.rules.setup == "touch ready" and team.state.projects[0].works
    assert len(team.asked("detector")) == 2


async def test_a_patch_runs_its_own_projects_checks_and_the_merge_runs_all(team):
    test = "import unittest\nclass A(unittest.TestCase):\n    def test_{}(self): ...\n"
    files = {f"{name}/test_{name}.py": test.format(name) for name in ("api", "cli")}
    files |= {f"{name}/setup.cfg": "" for name in ("api", "cli", "old")}
    files["old/test_old.py"] = f"import absent\n{test.format('old')}"
    team.repo.commit({"coordinator.toml": None, **files})
    steps = [write("api/tax.py", ""), write("old/tax.py", ""), SUBMIT]
    team.plans((task("tax", "api/", "old/"), steps))
    await team.run(*EVERYTHING)
    assert "No check covers: Python in old/" in team.waiting("patch").reasons
    team.answer("patch", "approve")
    assert await team.run(*EVERYTHING) == "done"

    runs = [[each.command[4:7] for each in run.results] for run in team.events(ev.ChecksFinished)]
    assert runs == [["api", "cli"], ["api"], ["api", "cli"]]
