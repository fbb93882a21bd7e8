"""Whole jobs, and picking one up again."""

import pytest

from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Say, Stop
from tests.support.outside import FINISHES, SUBMITS, TAX, calls, runs, writes

PONDERS = [["say", "Thinking hard.\n"], ["wait"]]


def test_it_does_a_whole_job_with_no_key_and_no_litellm(team, fake_agent, monkeypatch):
    tax = [["garble"], runs("echo hello"), *FINISHES]
    fake_agent.script(tax, plan=[[calls("submit_plan", **TAX)]])
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    process = team.spawn("run", "Add tax", "--agent", "puppet", "--approve", "plan,patch,land")
    out, err = process.communicate()

    assert process.returncode == 0, out
    assert " acp" in err
    assert "litellm" not in err
    assert "Traceback" not in err
    assert (team.repo.path / "tax.py").read_text() == "x = 1\n"
    assert "> run echo hello\n| hello\n= done\n> edit_file tax.py\n" in fake_agent.log
    assert team.status()["usage"]["cost_usd"] is None


@pytest.mark.parametrize("memory", ["kept", "lost", "none"])
async def test_feedback_continues_its_session_or_is_retold_to_a_new_one(team, fake_agent, memory):
    turns = [writes("tax.py", "BROKEN"), SUBMITS], FINISHES, [writes("tax.py", "y = 2"), SUBMITS]
    fake_agent.script(*turns, abilities={"loadSession": memory != "none"})
    fake_agent.start()
    await team.run("plan")
    for file in fake_agent.folder.glob("*.session") if memory == "lost" else []:
        file.unlink()
    team.answer("patch", "reply", "Call it y.")
    await team.run()

    first, failed, last = fake_agent.prompts()
    assert "BROKEN" in failed["text"]
    assert "Call it y." in last["text"]
    assert (last["session"] == first["session"]) == (memory == "kept")
    for earlier in ("# Task tax", "How your tools map", "BROKEN"):
        assert (earlier in last["text"]) == (memory != "kept")
    assert "replay" not in fake_agent.log


async def test_a_message_reaches_it_in_the_middle_of_a_turn(team, fake_agent):
    gate = fake_agent.folder / "gate"
    pause = runs(f"until test -e {gate}; do sleep 0.02; done")
    fake_agent.script([pause, ["wait"]], FINISHES)
    fake_agent.start()
    async with team.engine("plan"):
        await team.until(lambda: team.events(ev.ToolStarted))
        team.session.send(Say(task="tax", text="Use cents."))
        await team.until(lambda: team.events(ev.MessageQueued))
        gate.touch()
        await team.until(lambda: team.events(ev.PatchSubmitted))
    assert "Use cents." in fake_agent.told()[1]


async def test_stopping_cancels_its_turn_and_resuming_goes_on(team, fake_agent):
    fake_agent.script(PONDERS, FINISHES)
    fake_agent.start()
    async with team.engine("plan") as engine:
        await team.until(lambda: "Thinking" in fake_agent.log)
        team.session.send(Stop())
        await engine
    assert {"cancelled": True} in fake_agent.facts

    await team.run()
    assert fake_agent.told()[1].startswith("You were interrupted.")
    assert team.waiting("patch")


async def test_feedback_is_not_lost_when_the_engine_is_killed(team, fake_agent):
    await fake_agent.work(FINISHES, PONDERS, [writes("tax.py", "y = 2"), SUBMITS])
    team.answer("patch", "reply", "Call it y.")
    engine = team.spawn("run", "--resume")
    await team.until(lambda: "Thinking" in fake_agent.log)
    engine.kill()
    engine.wait()

    await team.run()
    assert "Call it y." in fake_agent.told()[2]
    assert len(team.events(ev.PatchSubmitted)) == 2


@pytest.mark.parametrize("served", [True, False])
@pytest.mark.parametrize("end", ["stop", "kill", "crash"])
async def test_a_session_that_was_cut_off_is_retold_if_the_journal_has_its_calls(
    team, fake_agent, served, end
):
    fake_agent.register(mcp=served)
    cut_off = [PONDERS[0], ["crash", "Out of memory."]] if end == "crash" else PONDERS
    abilities = {"loadSession": True, "mcpCapabilities": {"http": True}}
    fake_agent.script([writes("tax.py", "BROKEN"), SUBMITS], cut_off, FINISHES, abilities=abilities)
    fake_agent.start()
    engine = team.spawn("run", "--resume", "--approve", "plan")
    await team.until(lambda: "Thinking" in fake_agent.log)
    if end == "stop":
        team.session.send(Stop())
    elif end == "kill":
        engine.kill()
    engine.communicate()
    if end == "crash":
        team.answer("failure", "approve")
    await team.run()

    first, second, last = fake_agent.prompts()
    is_retold = served and end != "stop"
    assert second["session"] == first["session"]
    assert (last["session"] != first["session"]) == is_retold
    assert ("You called submit_work" in last["text"]) == is_retold
    assert team.waiting("patch")


@pytest.mark.parametrize("sees", [True, False])
async def test_an_image_goes_along_where_it_is_taken(team, fake_agent, sees):
    (image := team.root / "screen.png").write_bytes(b"\x89PNG\r\n\x1a\n\0")
    fake_agent.script(
        [calls("ask", question="?")], abilities={"promptCapabilities": {"image": sees}}
    )
    fake_agent.start(attachments=[image])
    await team.run("plan")
    (prompt,) = fake_agent.prompts()
    assert prompt["images"] == ["image/png"] * sees
    assert ("cannot be shown" in prompt["text"]) != sees
