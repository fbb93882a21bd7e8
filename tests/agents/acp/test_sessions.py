"""Whole jobs, and picking one up again."""

import pytest

from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Say, Stop
from tests.support.outside import FINISHES, SUBMITS, TAX, calls, runs, writes

pytestmark = pytest.mark.slow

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
    team.kill(engine)

    await team.run()
    assert "Call it y." in fake_agent.told()[2]
    assert len(team.events(ev.PatchSubmitted)) == 2


@pytest.mark.parametrize(
    ("end", "own_work", "is_retold"),
    [
        ("stop", [], False),
        ("kill", [], True),
        ("crash", [], True),
        ("error", [], True),
        ("kill", [runs("echo hello")], False),
    ],
)
async def test_a_session_that_was_cut_off_is_retold_unless_it_holds_work_of_its_own(
    team, fake_agent, end, own_work, is_retold
):
    failures = {"crash": ["crash", "Out of memory."], "error": ["fail", -32603, "It died."]}
    cut_off = [*own_work, PONDERS[0], failures.get(end, ["wait"])]
    await fake_agent.work([calls("ask", question="Which rate?")], cut_off, FINISHES)
    team.answer("question", "reply", "Seven.")
    engine = team.spawn("run", "--resume")
    await team.until(lambda: "Thinking" in fake_agent.log)
    if end == "stop":
        team.session.send(Stop())
    elif end == "kill":
        team.kill(engine)
    engine.communicate()
    if end in failures:
        team.answer("failure", "approve")
    await team.run()

    first, second, last = fake_agent.prompts()
    assert second["session"] == first["session"]
    assert (last["session"] != first["session"]) == is_retold
    assert ("Which rate?" in last["text"] and "Seven." in last["text"]) == is_retold
    assert team.waiting("patch")


async def test_so_is_one_whose_program_died_after_its_turn(team, fake_agent):
    await fake_agent.work([calls("ask", question="Which rate?"), ["die_later"]], FINISHES)
    team.answer("question", "reply", "Seven.")
    await team.run()

    assert "Which rate?" in fake_agent.told()[1]


async def test_a_new_session_is_told_that_an_approved_command_has_run(team, fake_agent):
    once = runs("echo once >> tax.py")
    fake_agent.script([once], [once, calls("ask", question="And now?")], [SUBMITS], abilities={})
    fake_agent.start(ask=["echo once"])
    await team.run("plan")
    team.answer("command", "approve")
    await team.run()
    team.answer("question", "reply", "Submit it.")
    await team.run()

    assert "- run echo once >> tax.py (done)" in fake_agent.told()[2]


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
