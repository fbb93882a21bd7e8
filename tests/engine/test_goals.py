"""Whole sessions: what one leaves for the next, and what agents answer."""

from coordinator.cli.output.status import what_next
from coordinator.client.goals import add_goal
from coordinator.journal.memory import Memory
from coordinator.workspace.git.locate import locate
from tests.support.endpoint import call
from tests.support.team import EVERYTHING, SUBMIT, one_file, plan, task, write


async def test_a_further_goal_starts_from_the_users_branch_and_is_remembered(team):
    memory = Memory(locate(team.repo.path).git_dir)
    memory.remember("Money is in whole cents.")
    team.plans(one_file("tax"))
    team.roles["reporter"] = [call("submit_report", summary="Taxed.", decisions=["Round down."])]
    await team.run(*EVERYTHING)
    for role in ("planner", "executor", "reviewer"):
        assert "Money is in whole cents." in team.asked(role)[0].text

    mine = team.repo.commit({"mine.py": "MINE = 1\n"})
    add_goal(team.session.folder, "Add a fee", solo=True).close()
    team.executors["goal"] = [write("fee.py", "FEE = 1\n"), SUBMIT]
    assert await team.run(*EVERYTHING) == "done"
    assert team.repo.git("rev-parse", "HEAD^") == mine
    assert team.repo.git("log", "-1", "--format=%s") == "Add a fee"
    assert "Round down." not in team.asked("executor", "goal")[0].text

    (team.repo.path / "draft.py").write_text("DRAFT = 1\n")
    branches = team.repo.git("branch")
    team.roles["planner"] = [call("submit_plan", summary="It does that already.", tasks=[])]
    team.start()
    assert await team.run() == "done"
    assert all(text in team.asked("planner")[-1].text for text in ("Round down.", "draft.py"))
    assert "It does that already." in what_next(team.session)
    assert team.repo.git("branch") == branches


async def test_the_answer_to_a_reply_comes_with_the_next_version(team):
    stands_by_it = call("submit_work", summary="Done.", answer="The law says one.")
    team.executors["tax"] = [write("tax.py", "RATE = 1\n"), SUBMIT, stands_by_it]
    team.roles["planner"] = [plan(task("tax", "tax.py")), plan(task("tax", "tax.py"), answer="No.")]
    await team.run()
    team.answer("plan", "reply", "Is a table needed?")
    await team.run()
    assert "planner answers: No." in what_next(team.session)

    await team.run("plan")
    team.answer("patch", "reply", "Why one?")
    await team.run()
    assert "executor answers: The law says one." in what_next(team.session)

    team.start("Raise the tax")
    await team.run()
    assert "(Improve the shop) also changes tax.py" in team.waiting("plan").reasons[0]


async def test_a_solo_patch_warns_of_another_session_that_holds_its_file(team):
    team.plans(one_file("tax"))
    await team.run("plan")
    team.executors["goal"] = [write("tax.py", "RATE = 2\n"), SUBMIT]
    team.start("Raise the tax", solo=True)
    await team.run()

    assert "also changes tax.py" in team.waiting("patch").reasons[-1]
