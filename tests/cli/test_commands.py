"""The commands, each in a process of its own."""

import json

import pytest

from coordinator.domain.input_limits import MAX_FILE_BYTES, MAX_GOAL_CHARS
from coordinator.domain.session import events as ev
from tests.support.team import SUBMIT, one_file, shell, task, write

pytestmark = pytest.mark.slow

PLAN = """
summary: Add tax
tasks:
- {id: tax, title: Tax, description: Add it., scope: [tax.py], acceptance: []}
"""


def test_run_takes_a_plan_file_and_prints_events(team):
    team.plans(one_file("tax"))
    (file := team.root / "plan.yaml").write_text(PLAN)
    lines = team.cli(
        "run", "--plan", file, "--json", "--approve", "plan,patch", "--approve", "land"
    )

    types = [json.loads(line)["type"] for line in lines.splitlines()]
    assert types[0] == "SessionStarted" and {"TaskMerged", "SessionEnded"} <= set(types)
    assert not team.asked("planner") and team.cli("report").startswith("# Add tax")
    assert "+NAME = 'tax'" in team.cli("diff") and "Landed on trunk" in team.cli("status")


async def test_run_exits_3_for_a_person_and_1_after_a_rejection(team):
    team.plans(one_file("tax"))
    team.repo.write({"notes.txt": ""})
    (goal := team.root / "goal.txt").write_bytes("\ufeffAdd tax\r\nfür all\r\n".encode())
    with goal.open() as stdin:
        flags = ("--goal-file", "-", "--approve", "plan", "--attach", "verify.sh")
        printed = team.cli("run", *flags, exits=3, stdin=stdin)
    assert "Attached: verify.sh\n\n! grep" in team.asked("planner")[0].text

    status, request = team.status(), team.waiting("patch")
    assert "uncommitted changes: notes.txt" in printed and request.id in printed
    assert (status["goal"], status["state"]) == ("Add tax\nfür all", "waiting")
    assert (
        status["usage"]["cost_usd"] is None and status["approvals"][0]["commit"] == request.commit
    )
    assert status["tasks"] == [
        {
            "id": "tax",
            "state": "waiting",
            "worktree": next(iter(team.state.worktrees)),
            "commit": request.commit,
        }
    ]
    assert "+NAME" in team.cli("diff", "tax") and "write_file tax.py" in team.cli("logs", "tax")
    team.cli("reject", request.id)
    assert "already answered" in team.cli("approve", request.id, exits=2)
    assert "unknown" in team.cli("reply", "patch-0000", "Hm.", exits=2)
    await team.run()
    assert "Nothing was merged" in team.cli("run", "--resume", exits=1)


async def test_the_repository_and_session_are_named_before_or_after_the_command(team):
    first, second = team.start("First").id, team.start("Second \x1b[31m").id
    here = ("-C", team.repo.path)

    assert "First" in team.cli(*here, "-s", first, "status", cwd=team.root)
    assert "First" in team.cli("status", *here, "-s", first, cwd=team.root)
    assert "Second \\x1b[31m" in team.cli("status")
    assert [s["session"] for s in json.loads(team.cli("sessions", "--json"))] == [second, first]


async def test_say_logs_and_stop_reach_a_running_engine(team):
    waits = [shell(r"printf 'go\033[32ming\n'; sleep 300"), shell("sleep 301")]
    team.plans((task("tax", "tax.py"), [*waits, write("tax.py", ""), SUBMIT]))
    team.start()
    engine = team.spawn("run", "--resume", "--approve", "plan")
    await team.until(lambda: team.events(ev.ToolStarted))
    follower = team.spawn("logs", "-f")
    assert any("| going" in line for line in follower.stdout)
    team.cli("say", "tax", "Leave it empty.")  # which ends the first wait
    await team.until(lambda: len(team.events(ev.ToolStarted)) == 2)

    assert "Paused" in team.cli("stop")
    assert (engine.wait(60), follower.wait(60), team.status()["state"]) == (3, 0, "paused")
    await team.run("patch")
    assert "Leave it empty." in team.asked("executor")[1].news
    team.cli("undo", "tax")
    await team.run()
    assert team.states == {"tax": "undone"}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run", "Go", "-C", "/"], "git"),
        (["run", " "], "goal is empty"),
        (["run", "x" * (MAX_GOAL_CHARS + 1)], "limit"),
        (["run", "--goal-file", "/dev/zero"], f"{MAX_FILE_BYTES:,}"),
        (["run", "Go", "--approve", "command"], "not 'command'"),
        (["run", "Go", "--max-parallel", "0"], "max_parallel"),
        (["status"], "no session yet"),
        (["start", "Go"], "needs a terminal"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_usage_is_one_message_and_starts_nothing(team, arguments, complaint):
    assert complaint in team.cli(*arguments, exits=2)
    assert team.repo.git("branch", "--format=%(refname:short)") == "trunk"


def test_with_no_model_it_says_how_to_set_one_and_offers_the_demo(team, monkeypatch):
    for name in ("COORDINATOR_MODEL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)

    assert "coordinator demo" in team.cli("run", "Go", exits=2)


def test_init_writes_what_it_detects_and_never_overwrites(team):
    team.repo.commit({"coordinator.toml": None, "Makefile": "test:\n\ttrue\n"})
    team.cli("init")

    assert team.start().state.start.rules.check == ["make test"]
    assert 'check = "make test"' in (team.repo.path / "coordinator.toml").read_text()
    assert "already exists" in team.cli("init", exits=2)


def test_the_shell_completes_commands(team, monkeypatch):
    for name, value in {
        "_COORDINATOR_COMPLETE": "complete_bash",
        "COMP_WORDS": "coordinator appr",
        "COMP_CWORD": "1",
    }.items():
        monkeypatch.setenv(name, value)

    assert team.cli() == "approve\n"
