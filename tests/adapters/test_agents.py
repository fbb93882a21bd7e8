from tests.support.team import EVERYTHING, SUBMIT, edit, write


async def test_it_plays_every_role_and_fixes_what_the_checks_send_back(team, model):
    steps = [write("tax.py", "RATE = BROKEN\n"), SUBMIT, edit("tax.py", "BROKEN", "7"), SUBMIT]
    model.scripts["work"] = steps

    assert await team.run(*EVERYTHING) == "done", team.session.requests()
    assert (team.repo.path / "tax.py").read_text() == "RATE = 7\n"
    assert "The checks fail on the patch" in model.told()[2]
    assert "+RATE = 7" in model.asked["review"][0].text
    assert team.state.usage.tokens and not team.state.usage.priced_usd
