import pytest

from tests.support.endpoint import call
from tests.support.team import SUBMIT, task, write

SKILL = "---\nname: migrate\ndescription: How to add a migration.\n---\nThe long body.\n"


@pytest.mark.parametrize("goal", ["Do as shop.py says.", "Round the total of the prices."])
async def test_a_solo_brief_holds_the_file_that_the_goal_names_or_else_the_likeliest(team, goal):
    team.executors["goal"] = [write("tax.py", ""), SUBMIT]
    team.start(goal, solo=True)
    await team.run()

    assert "return sum(prices)" in team.asked("executor")[0].news


async def test_a_brief_holds_the_nearest_instructions_their_imports_skills_and_first_files(team):
    (team.root / "private.md").write_text("Outside words.")
    team.repo.commit({
        "CLAUDE.md": "Be brief. @docs/style.md @../private.md `@docs/quoted.md`\n",
        "docs/style.md": "Use tabs. @../CLAUDE.md\n", "docs/quoted.md": "Quoted words.\n",
        "till/AGENTS.md": "Whole cents.\n", "web/AGENTS.md": "No frames.\n", "web/a.js": "",
        ".claude/skills/migrate/SKILL.md": SKILL, "logo.png": "",
    })  # fmt: skip
    steps = [*[call("read_file", path="web/a.js")] * 2, write("till/tax.py", ""), SUBMIT]
    team.plans((task("tax", "till/**", inputs=["shop.py"]), steps))
    await team.run("plan")

    brief, first, second, third = (request.news for request in team.asked("executor"))
    for words in (
        "Be brief.",
        "Use tabs.",
        "Whole cents.",
        "add a migration",
        "return sum(prices)",
    ):
        assert words in brief
    for words in ("Outside words", "Quoted words", "No frames", "The long body", "logo.png"):
        assert words not in brief
    assert "No frames." in first and "No frames." not in second and "Whole cents." not in third
