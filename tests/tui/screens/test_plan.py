import pytest

from tests.support.app import NARROW
from tests.support.team import one_file, plan, task
from tests.tui.reviewer import deciding

TASKS = [
    task("model", "model.py", checks=["python -m doctest model.py"]),
    task("api", "api/", "shared.py", after=["model"]),
    task("cli", "cli/", "shared.py", after=["model"]),
    task("docs", "docs/", after=["api", "cli"]),
]


@pytest.fixture(autouse=True)
def _planned(team):
    team.roles["planner"] = [plan(*TASKS, decisions=["Money is in cents."])]


def proposed(team):
    return {task.id: task for task in team.state.proposal.plan.tasks}


async def test_a_plan_is_read_sent_back_in_words_and_rejected(team):
    team.roles["planner"].append(plan(one_file("solo")[0]))
    async with deciding(team, "plan") as user:
        await user.sees("$ python -m doctest model.py")
        await user.press("j")
        await user.looks_like("plan")
        await user.press("enter")
        assert "▌" not in user.screen
        await user.press("enter")
        await user.sees("▌├─○ api")
        await user.press("r")
        await user.writes("One task is enough.", "enter")
        await user.opens("plan", "Do solo")
        assert "One task is enough." in team.asked("planner")[-1].news
        await user.press("x", "y")
        await user.until(lambda: team.state.end)


async def test_tasks_are_edited_added_and_dropped_and_a_fault_keeps_the_form(team):
    team.executors = dict.fromkeys(["core", "cli", "docs", "extra"], one_file("x")[1][1:])
    async with deciding(team, "plan", size=NARROW) as user:
        await user.press("e")
        await user.writes("api", "ctrl+s")
        await user.sees("The id 'api' is used 2 times.")
        await user.writes("core", "ctrl+s")
        await user.sees("edited", "a Approve")
        assert proposed(team)["cli"].depends_on == ["core"]
        assert proposed(team)["core"].checks == ["python -m doctest model.py"]

        await user.press("j", "d", "y")
        await user.sees("3 tasks", "a Approve")
        assert proposed(team)["docs"].depends_on == ["core", "cli"]

        await user.press("n")
        await user.writes("extra", "tab")
        await user.writes("Add more", "ctrl+s")
        await user.sees("`scope`")
        await user.press("tab", "tab")
        await user.writes("extra.py\nextra/", "ctrl+s")
        await user.sees("4 tasks", "a Approve")
        await user.press("a")
        await user.until(lambda: team.state.tasks)
        assert list(team.state.tasks) == ["core", "cli", "docs", "extra"]
        assert team.state.tasks["extra"].scope == ("extra.py", "extra/")


async def test_an_edit_in_the_editor_that_is_not_valid_is_kept_to_fix(team, monkeypatch):
    def editor(script):
        monkeypatch.setenv("VISUAL", f"""sh -c 'sed "{script}" "$0" > "$0~"; mv "$0~" "$0"'""")

    async with deciding(team, "plan") as user:
        editor("s/Do docs/Write the manual/; s/- model$/- nothing/")
        await user.press("E")
        await user.sees("it depends on 'nothing'", "Your edit is kept")
        editor("s/- nothing$/- model/")
        await user.press("escape", "E")
        await user.sees("edited", "Write the manual")
        assert proposed(team)["docs"].title == "Write the manual"


async def test_a_further_plan_says_what_is_kept_replaced_and_dropped(team):
    broken = one_file("bad", on_failure="planner", after=["good"])
    team.plans(one_file("good"), broken, one_file("later", after=["bad"]))
    team.executors["bad"] = team.executors["bad"][1:]  # submits nothing
    team.roles["planner"].append(plan(broken[0], one_file("fresh")[0]))
    await team.run()
    team.answer("plan", "approve")
    await team.run("patch", max_attempts=1)
    async with deciding(team, "plan") as user:
        await user.sees("Further plan", "kept, merged", "replaced", "new", "Dropped", "later")
        await user.press("g", "d")
        await user.sees("This task belongs to an earlier plan.")
