"""The agent loop, its roles and its models, through a whole session."""

import base64
import json
from itertools import pairwise

import pytest

from coordinator.agents.compaction import estimate_tokens
from coordinator.domain.errors import UsageError
from coordinator.domain.session import events as ev
from tests.support.endpoint import Say, call, raw_call
from tests.support.team import (
    EVERYTHING,
    KEY,
    SUBMIT,
    changes_requested,
    edit,
    one_file,
    shell,
    task,
    write,
)

pytestmark = pytest.mark.slow

TAX = write("tax.py", "RATE = 1\n")
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def does(team, *steps, **more):
    team.plans((task("tax", "*.py", **more), [*steps, TAX, SUBMIT]))


def told(team, turn):
    return team.asked("executor")[turn].news


async def test_malformed_and_truncated_replies_are_answered_not_executed(team):
    half = raw_call("write_file", '{"path": "half.py", "content": "HALF')
    cut = Say(write("cut.py", "CUT"), truncated=True)
    does(team, half, cut, call("fly"), call("write_file", path=7), Say(text="Done, I think."))

    assert await team.run(*EVERYTHING) == "done"
    assert team.events(ev.PatchSubmitted)[0].paths == ["tax.py"]
    assert "no tool 'fly'" in told(team, 3) and "`content` is missing" in told(team, 4)
    assert "submit_work" in told(team, 5)


async def test_several_calls_run_in_order_and_a_failed_one_holds_the_submission_back(team):
    does(
        team, Say(write("a.py", "A = 1\n"), edit("a.py", "1", "2"), edit("a.py", "X", "Y"), SUBMIT)
    )

    assert await team.run(*EVERYTHING) == "done"
    assert "Not accepted" in told(team, 1) and (team.repo.path / "a.py").read_text() == "A = 2\n"


async def test_a_model_is_spared_the_colours_of_commands_and_checks(team):
    team.repo.commit({"verify.sh": "! grep --color=always BROKEN -- *.py\n"})
    steps = [
        write("a.py", "BROKEN = 1\n"),
        shell("sh verify.sh"),
        SUBMIT,
        write("a.py", ""),
        SUBMIT,
    ]
    team.plans((task("a", "a.py"), steps))
    await team.run("plan")

    told = team.asked("executor")[-1].text
    assert told.count("a.py:BROKEN = 1") == 2 and "\x1b" not in told


async def test_a_call_written_in_prose_runs_only_once_a_call_has_been_asked_for(team):
    def written(content):
        one = {"name": "write_file", "arguments": {"path": f"{content}.py", "content": ""}}
        return Say(text=f'Like so:\n```json\n{json.dumps(one)}\n```\n```\n{{"name": 1}}```')

    team.plans((task("a", "*.py"), [written("example"), written("meant"), SUBMIT]))
    await team.run("plan")

    assert team.state.tasks["a"].work.patch.submitted.paths == ["meant.py"]


async def test_commands_that_hang_or_flood_come_back(team):
    does(team, shell("cat"), shell("sleep 300 & echo started"), shell("yes", timeout=0.3))

    assert await team.run(*EVERYTHING) == "done"
    assert (
        "started" in told(team, 2) and "timed out" in told(team, 3) and len(told(team, 3)) < 20_000
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(Say(status=401), "key"), (Say(status=429, retry_after=3600), "3600")],
    ids=["bad key", "long wait"],
)
async def test_a_provider_that_refuses_becomes_a_request_that_names_the_cause(team, fault, cause):
    team.plans((task("tax", "tax.py", on_failure="skip"), [fault]))
    await team.run(*EVERYTHING)
    assert cause in team.waiting("failure").reasons[0]
    team.executors["tax"] = [TAX, SUBMIT]
    team.answer("failure", "approve")

    assert await team.run(*EVERYTHING) == "done"


async def test_a_fallback_takes_over_visibly_and_is_named_in_the_commit(team):
    def executor(request):
        return [TAX, SUBMIT][request.turn] if request.body["model"] == "spare" else Say(status=401)

    team.plans((task("tax", "tax.py"), executor))

    assert await team.run(*EVERYTHING, fallback_models=["openai/spare"]) == "done"
    assert "falling back" in (team.session.folder.logs / "tax.log").read_text()
    assert "Coordinator-Model: openai/spare" in team.repo.git("log", "-1")


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-5-5", "gemini/gemini-3.8-flash"])
async def test_signed_thinking_survives_a_resume(team, model, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    flags = {"model": model, "api_base": team.endpoint.root, "effort": "low"}
    does(team, Say(call("ask", question="Which?"), thinking="Best to ask.", cached=100))
    await team.run(*EVERYTHING, **flags)
    team.answer("question", "approve")

    assert await team.run(*EVERYTHING, **flags) == "done"  # the endpoint verifies the signatures
    assert "ignature" in json.dumps(team.asked("executor")[1].body)
    assert team.state.usage.cached_tokens == 100


async def test_three_hundred_steps_fit_a_window_of_eight_thousand_tokens(team):
    steps = iter([
        call("ask", question="Which rate?"), write("tax.py", "BROKEN = 1\n"), SUBMIT,
        *(write("tax.py", f"RATE = {n}\n" + "# filler\n" * 20) for n in range(300)), SUBMIT,
    ])  # fmt: skip
    team.plans((task("tax", "tax.py"), lambda _: next(steps)))
    await team.run(*EVERYTHING, context_window=8000)
    team.answer("question", "reply", "A fifth, always.")

    assert await team.run(*EVERYTHING) == "done"
    requests = team.asked("executor")
    assert max(estimate_tokens(r.messages, r.body["tools"]) for r in requests) <= 8000
    for kept in ("Improve the shop", "Make tax work.", "A fifth, always.", "tax.py:1:BROKEN"):
        assert kept in requests[-1].text
    rewritten = sum(b.messages[: len(a.messages)] != a.messages for a, b in pairwise(requests))
    assert rewritten == len(team.events(ev.ConversationCompacted)) > 0


async def test_a_window_with_no_room_stops_and_says_so(team):
    team.plans(one_file("tax"))
    await team.run(context_window=1000)

    assert "no room" in team.waiting("failure").reasons[0] and not team.endpoint.requests


async def test_a_retriever_answers_in_its_own_context_with_checked_citations(team):
    def found(line):
        return call(
            "submit_answer", answer="In total().", citations=[{"path": "shop.py", "line": line}]
        )

    team.roles["retriever"] = [call("search", pattern="sum"), found(9), found(2)]
    does(team, call("retrieve", question="Where are prices added?"))

    assert await team.run(*EVERYTHING) == "done"
    first, _, corrected = team.asked("retriever")
    assert "Where are prices added?" in first.text and "write_file" not in first.tools
    assert "no line 9" in corrected.news and told(team, 1) == "In total().\n\nshop.py:2"


@pytest.mark.parametrize(
    ("role", "words"), [("tester", "write tests"), ("documenter", "documentation")]
)
async def test_the_planner_assigns_the_bundled_roles(team, role, words):
    does(team, role=role)

    assert await team.run(*EVERYTHING) == "done"
    assert words in team.asked(role)[0].messages[0]["content"] and not team.asked("executor")


async def test_a_repository_adds_a_role_with_one_file_and_one_prompt(team):
    role = 'description = "Translates."\ntools = ["write_file"]\n'
    role += 'model = "openai/polyglot"\n'
    team.repo.commit({
        ".coordinator/roles/translator.toml": role,
        ".coordinator/prompts/translator.md": "You translate for {{ task.id }}.",
    })  # fmt: skip
    does(team, role="translator")

    assert await team.run(*EVERYTHING) == "done"
    request = team.asked("translator")[0]
    assert "translator: Translates." in team.asked("planner")[0].text
    assert request.messages[0]["content"] == "You translate for tax."
    assert (request.tools, request.body["model"]) == (["write_file", "submit_work"], "polyglot")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('submits = "review"\ntools = ["write_file"]', "cannot have write_file"),
        ('submits = "review"\nwrites = true\ntools = ["edit_file"]', "cannot have edit_file"),
        ("tools = []", "must keep"),
        ('submits = "review"\ntools = []\nnetwork = true', "unknown key `network`"),
    ],
)
def test_a_repositorys_role_cannot_gain_permissions(team, text, complaint):
    team.repo.commit({".coordinator/roles/reviewer.toml": f'description = ""\n{text}\n'})

    with pytest.raises(UsageError, match=complaint):
        team.start()


async def test_a_role_has_its_own_model_and_a_failed_task_moves_to_a_stronger_one(team):
    does(team, write("tax.py", "BROKEN\n"), SUBMIT)
    flags = {"roles": {"reviewer": {"model": "openai/critic"}}, "stronger_model": "openai/strong"}
    await team.run(*EVERYTHING, **flags)

    models = [request.body["model"] for request in team.endpoint.requests]
    assert models == ["scripted"] * 3 + ["strong"] * 2 + ["critic", "scripted"]


@pytest.mark.parametrize(("model", "sees"), [("openai/gpt-4o", True), ("openai/scripted", False)])
async def test_images_go_to_a_model_that_can_see_and_others_get_a_note(team, model, sees):
    team.repo.commit({"logo.png": PNG})
    (log := team.root / "crash.log").write_text(f"It fell over with {KEY}\n")
    does(team, call("read_file", path="logo.png"))
    team.start(attachments=[team.repo.path / "logo.png", log])

    assert await team.run(*EVERYTHING, model=model) == "done"
    planner, executor = team.asked("planner")[0], team.asked("executor")[1]
    assert "It fell over with [secret:" in planner.text
    assert json.dumps(executor.body).count("data:image/png") == 2 * sees
    assert ("cannot see" in planner.text) == ("cannot see" in executor.news) == (not sees)


async def test_a_reviewing_role_of_the_repositorys_own_reads_each_patch_and_can_refuse(team):
    role = 'description = "Accessibility."\nsubmits = "review"\ntools = ["read_file"]\n'
    team.repo.commit({".coordinator/roles/access.toml": role, ".coordinator/prompts/access.md": ""})
    team.plans(one_file("tax"))
    team.roles["access"] = [changes_requested("tax.py", 1, "No label.")]
    await team.run(*EVERYTHING, max_attempts=1)

    assert "The access asks for changes" in team.waiting("failure").reasons[0]
