"""Bad payloads, broken programs and spent allowances."""

import pytest

from coordinator.agents.acp import turn
from coordinator.domain.session import events as ev
from coordinator.settings.layers import load_settings
from tests.support.outside import FINISHES, SUBMITS, add_agent, calls, runs, writes

pytestmark = pytest.mark.slow


async def test_a_bad_payload_goes_back_with_the_precise_error(team, fake_agent):
    await fake_agent.work(
        [writes("tax.py"), calls("submit_work", sumary="Done.")],
        [["say", "```submit_work\n{not json\n```"]],
        [SUBMITS, SUBMITS],
        [calls("submit_work", summary="Use\n```json\n{}\n```\nlike that."), ["say", "Bye."]],
    )
    _, misspelt, broken, twice = fake_agent.told()
    assert "Did you mean `summary`?" in misspelt
    assert "Invalid JSON" in broken
    assert "exactly one" in twice
    assert team.events(ev.PatchSubmitted)[0].delivery.summary.endswith("```\nlike that.")


async def test_a_connected_agent_goes_on_although_its_own_commands_fail(team, fake_agent):
    fake_agent.configure(mcp=True)
    failing = [runs("ls missing")] * (turn.FAILURES_WITHOUT_TOOLS + 1)
    fake_agent.script([*failing, *FINISHES], abilities={"mcpCapabilities": {"http": True}})
    fake_agent.start()
    await team.run("plan")

    assert "submit_work" in fake_agent.facts[0]["tools"]
    assert len(fake_agent.prompts()) == 1 and team.waiting("patch")


@pytest.mark.parametrize("step", [["say", "All done!"], calls("submit_work"), writes("shop.py")])
async def test_it_is_sent_back_only_so_often(team, fake_agent, step):
    await fake_agent.work([step])
    assert len(fake_agent.told()) == 4
    assert "sent back 4 times" in fake_agent.failure


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (["crash", "Out of cheese."], "Out of cheese."),
        (["fail", -32000, "Authentication required"], "needs a login. Log in"),
        (["fail", -32603, "Quota spent"], "Quota spent"),
    ],
)
async def test_a_failing_program_says_why_and_can_be_tried_again(team, fake_agent, step, words):
    await fake_agent.work([writes("tax.py"), step], [SUBMITS])
    assert words in fake_agent.failure
    team.answer("failure", "approve")
    await team.run()
    assert team.waiting("patch")


@pytest.mark.parametrize(
    ("name", "words"),
    [("gemini", "npm install -g @google/gemini-cli"), ("gemeni", "one of claude, codex, gemini")],
)
async def test_a_missing_program_says_how_to_get_it(team, fake_agent, name, words):
    add_agent("gemini", command=[str(team.root / "gemini")])
    await fake_agent.work(agent=name)
    assert words in fake_agent.failure


async def test_a_429_in_the_agents_last_words_is_a_pause(team, fake_agent):
    fake_agent.script([["say", "Warning: slow.\n\nexceeded retry limit, last status: 429\n"]])
    fake_agent.start()
    async with team.engine("plan"):
        await team.until(lambda: team.events(ev.ModelRetried))

    assert team.events(ev.ModelRetried)[0].rate_limited and not team.session.requests()


async def test_a_limit_that_needs_money_is_put_to_the_person(team, fake_agent):
    await fake_agent.work([["fail", -32603, "You're out of usage credits."]], FINISHES)
    assert "out of usage credits" in fake_agent.failure
    team.answer("failure", "approve")
    await team.run()
    assert team.waiting("patch")


async def test_the_fallback_takes_over_and_the_limited_agent_is_not_started_again(team, fake_agent):
    limited = [["fail", -32603, "You've hit your usage limit. Try again in 3h."]]
    command = load_settings(team.repo.path).agents["puppet"].model_dump()
    await fake_agent.work(limited, FINISHES, fallback_agent="spare", agents={"spare": command})

    assert team.waiting("patch")
    assert [agent.model for agent in team.state.agents.values()] == ["spare", "spare"]
    assert all("so spare takes over" in each.cause for each in team.events(ev.ModelRetried))


async def test_an_error_that_the_agent_only_quotes_is_not_its_providers(team, fake_agent):
    await fake_agent.work([["say", 'It prints\n{"error": "no tax"}\nand I will fix it.']], FINISHES)
    assert team.waiting("patch")


async def test_a_program_that_never_greets_is_given_up(team, fake_agent):
    add_agent("mute", command=["sh", "-c", "cat > /dev/null"])
    await fake_agent.work(agent="mute", model_timeout=0.3)
    assert "went silent" in fake_agent.failure


async def test_steps_are_counted_within_a_turn(team, fake_agent):
    await fake_agent.work([runs("true")] * 9, max_steps=3)
    assert "all 3 steps" in fake_agent.failure
    assert len(team.events(ev.ToolStarted)) == 3


async def test_time_runs_out_even_for_an_agent_that_will_not_stop(team, fake_agent, monkeypatch):
    monkeypatch.setattr(turn, "SECONDS_TO_STOP", 0.1)
    await fake_agent.work([["say", "Busy."], ["ignore"]], attempt_timeout=1)
    assert "attempt's time" in fake_agent.failure


async def test_its_running_total_counts_once_against_the_budget(team, fake_agent):
    first, second = [["bill", 100, 0.4], ["say", "Hm."]], [["bill", 50, 1.5], ["say", "Hm."]]
    await fake_agent.work(first, second, FINISHES, budget_usd=1)
    assert team.waiting("budget")
    assert team.state.usage.tokens == 150
    assert team.state.usage.cost_usd == pytest.approx(1.5)
    assert len(fake_agent.told()) == 2


async def test_a_later_total_covers_a_turn_that_was_cut_short(team, fake_agent):
    await fake_agent.work([writes("shop.py")], [["bill", 100, 0.4], calls("ask", question="?")])
    assert team.state.usage.cost_usd == pytest.approx(0.4)


async def test_a_price_of_zero_is_an_unknown_price(team, fake_agent):
    await fake_agent.work([["bill", 100, 0], calls("ask", question="?")])
    assert (team.state.usage.tokens, team.state.usage.cost_usd) == (100, None)
