from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job, PlanRequest
from tests.tui.fixed_session import FixedSession, plan_of

CHAINS = {f"c{c}-{n}": [f"c{c}-{n - 1}"] * (n > 0) for c in range(20) for n in range(10)}


def bold_names(user):
    tasks = user.app.screen.tasks
    segments = (s for y in range(tasks.count) for s in tasks.render_line(y))
    return {s.text.strip() for s in segments if s.style.bold} - {""}


async def test_what_the_selection_needs_and_feeds_is_brightened(fixed_session, watch):
    async with watch(fixed_session.mid_flight()) as user:
        await user.sees("▌◆ metrics")
        assert bold_names(user) == {"interface", "metrics", "load-test"}


async def test_finished_chains_fold_in_a_long_plan_unasked(fixed_session, watch):
    fixed_session.plan(CHAINS)
    for id in list(CHAINS)[:25]:
        fixed_session.begin(id)
        fixed_session.merge(id)
    async with watch(fixed_session) as user:
        await user.sees("25 merged  c0-0 … c2-4", "waits for c2-5")


async def test_a_new_request_moves_no_row_and_takes_no_focus(fixed_session, watch):
    fixed_session.plan({"one": [], "two": []}).begin("one")
    fixed_session.begin("two")
    async with watch(fixed_session) as user:
        row = next(n for n, line in enumerate(user.screen.splitlines()) if "▌" in line)
        fixed_session.ask("question", "two", "Which colour?")
        await user.sees("Which colour?")
        assert "▌● one" in user.screen.splitlines()[row]


async def test_the_header_says_what_the_sandbox_leaves_open(fixed_session, watch):
    fixed_session.engine_started("landlock", ["the network is open"])
    async with watch(fixed_session) as user:
        await user.sees("landlock, but the network is open")
        fixed_session.engine_started(
            "none", ["commands can change your files"], warnings=["An old route."]
        )
        await user.sees("no sandbox: commands can change your files", "An old route.")


async def test_the_start_says_what_agents_do_not_see_and_that_replies_are_scripted(repo, watch):
    fixed_session = FixedSession(repo, uncommitted=["notes.md"], scripted=True)
    async with watch(fixed_session) as user:
        await user.sees("do not see your uncommitted edits to 1 file: notes.md", "scripted replies")
        fixed_session.plan({"one": []}).begin("one")
        await user.until(lambda: "uncommitted" not in user.screen)
        await user.press("i")
        await user.sees("coordinator/rate-limiting", "• notes.md")


async def test_outside_text_is_shown_as_text(repo, watch):
    odd, seen = "[red]x[/ \x1b[2J\u202e", r"[red]x[/ \x1b[2J\u202e"
    fixed_session = FixedSession(repo, goal=f"goal {odd}").plan({"one": []}, title=f"title {odd}")
    fixed_session.begin("one")
    fixed_session.log("one", f"  prose {odd}\n> run call {odd}\n| output {odd}\n")
    async with watch(fixed_session) as user:
        await user.sees(
            *(f"{kind} {seen}" for kind in ("goal", "title", "prose", "call", "output"))
        )
        fixed_session.ask("question", "one", f"asked {odd}")
        fixed_session.add(ev.OrderRefused(order="Say", reason=f"refused {odd}"))
        await user.sees(f"asked {seen}", f"refused {seen}")
        assert "\x1b" not in user.screen and "\u202e" not in user.screen


async def test_a_task_is_drawn_after_a_later_plan_has_dropped_what_it_needs(fixed_session, watch):
    fixed_session.plan({"one": [], "two": ["one"]})
    fixed_session.add(
        ev.TaskEnded(task="two", outcome="rejected", reason="Cancelled."),
        ev.PlanRequested(task="one"),
    )
    fixed_session.plan({"three": []})
    assert list(fixed_session.open().state.tasks) == ["two", "three"]
    async with watch(fixed_session) as user:
        await user.press("down", "4")
        await user.sees("✗ two", "○ three", "Starts after")
        await user.press("t")
        await user.sees("Timeline", "two", "three")
        await user.press("escape")
        plan = plan_of({"four": []})
        fixed_session.add(
            ev.PlanRequested(),
            ev.PlanProposed(plan=plan, by="planner"),
            ev.RequestOpened(request=PlanRequest(id="r1", job=Job("plan"), summary=plan.summary)),
        )
        await user.sees("review plan")
        await user.press("n")
        await user.sees("Further plan", "kept, rejected", "Build the two")
        await user.press("j")
        await user.sees("○ four")
