"""Every way to look at a session, on one real engine and repository."""

from pathlib import Path

import pytest

from tests.support.app import WIDE
from tests.support.endpoint import call
from tests.support.team import one_file, shell, task

pytestmark = pytest.mark.slow

WAIT = "while [ ! -e go ]; do sleep 0.05; done; rm go"
QUESTION = "$(echo two); `echo three`"
STEPS = [
    shell("seq -f 'row %g' 100"),
    shell(f"seq -f 'line %g' 100; {WAIT}; echo the latest; {WAIT}"),
    call("ask", question=QUESTION),
    call("ask", question="Why?"),
]


async def test_a_session_is_watched_with_keys_and_mouse(team, supervise, monkeypatch):
    chain = one_file("one"), one_file("two", after=["one"]), one_file("three", after=["two"])
    team.plans(*chain, (task("tax", "tax.py", after=["three"]), STEPS))
    notify = f'printf %s "$1" > {team.root}/note; exit 3'
    settings = {"keys": {"main.timeline": "ctrl+g"}, "theme": "light"}
    monkeypatch.setenv("COORDINATOR_NOTIFY", notify)
    async with supervise("plan", "patch", **settings) as user:
        await user.sees("3/4 merged")
        await chains_fold(user)
        await the_mouse_selects(user)
        await the_filter_narrows_the_list(user)
        await the_log_is_followed_until_the_reader_moves(user, team)
        await the_log_is_searched_folded_and_copied(user)
        await a_remapped_key_is_the_one_that_works_and_is_shown(user)
        await the_palette_runs_an_action_and_a_disabled_one_says_why(user)
        await the_theme_switches(user)
        await requests_raise_alerts(user, team)
        await home_leads_back_to_the_session(user)


def go_on(team):
    Path(team.state.tasks["tax"].work.worktree.path, "go").touch()


async def click(user, text):
    y, line = next(row for row in enumerate(user.screen.splitlines()) if text in row[1])
    await user.pilot.click(offset=(line.index(text), y))


async def chains_fold(user):
    await user.press("z")
    await user.sees("▸ 3 merged  one … three")
    await user.press("g", "j", "enter")
    await user.sees("two    executor merged")


async def the_mouse_selects(user):
    await click(user, "two    executor")
    await user.sees("Do two")
    await click(user, "Tests")
    await user.sees("✓ sh verify.sh")
    await user.press("4")
    await user.sees("Make two work.")
    await user.press("2")
    await user.sees("✓ sh verify.sh")
    await click(user, "Help")
    await user.sees("The session", "Move with the arrows")
    await user.press("G")
    await user.sees("Leave the app")
    await user.press("escape", "1")


async def the_filter_narrows_the_list(user):
    await user.press("/", *"TAX", "enter")
    await user.sees("1 matching TAX", "Do tax")
    assert "three" not in user.screen
    await user.press("escape")
    await user.sees("three  executor merged", "Do tax")


async def the_log_is_followed_until_the_reader_moves(user, team):
    await user.sees("│ line 100")
    await user.press("enter", "pageup")
    await user.sees("f Follow")
    go_on(team)
    log = user.app.screen.detail.activity.file
    await user.until(lambda: log.text(range(log.size)).endswith("the latest\n"))
    await user.pilot.pause()
    assert "│ line 70" in user.screen and "│ line 100" not in user.screen
    await user.press("f")
    await user.sees("│ the latest", "following")


async def the_log_is_searched_folded_and_copied(user):
    await user.press("/", *"ROW 1", "enter")
    await user.sees("▌  │ row 100")
    await user.press("comma")
    await user.sees("▌  │ row 19")
    await user.press("full_stop")
    await user.sees("▌  │ row 100")
    await user.press("enter", "c")
    await user.sees("▌▸ run seq")
    assert user.app.clipboard.splitlines()[1:] == [f"row {n}" for n in range(1, 101)]
    await user.press("enter")
    await user.sees("▌▾ run seq", "│ row 1 ")
    await user.press("/", *"zzz", "enter")
    await user.sees("The log does not hold 'zzz'.")
    await user.press("escape")


async def a_remapped_key_is_the_one_that_works_and_is_shown(user):
    await user.press("t")
    await user.pilot.resize_terminal(180, WIDE[1])  # for the whole footer
    await user.sees("ctrl+g Timeline")
    await user.pilot.resize_terminal(*WIDE)
    await user.press("ctrl+g")
    await user.sees("waiting for you", "▆", "▄")
    await user.press("escape", "?")
    await user.sees("ctrl+g  Show who worked when")
    await user.press("escape", "i")
    await user.sees("This session", "$ sh verify.sh")
    await user.press("escape")


async def the_palette_runs_an_action_and_a_disabled_one_says_why(user):
    await user.press("ctrl+p", *"undo")
    await user.until(lambda: "Take a merged task" in user.screen and "Limits" not in user.screen)
    await user.press("enter")
    await user.sees("Cannot undo tax: it is under way.")


async def the_theme_switches(user):
    def brightness():
        return sum(user.app.screen.get_style_at(5, 20).bgcolor.triplet) / 3

    assert brightness() > 200
    await user.press("ctrl+t")
    await user.until(lambda: brightness() < 50)


async def requests_raise_alerts(user, team):
    written = []
    user.app._driver.write = written.append
    go_on(team)
    await user.sees("Your `notify` command ended with 3.")
    assert written == ["\x1b]2;(1) coordinator: Improve the shop\a", "\a"]
    assert (team.root / "note").read_text() == f"tax needs you: {QUESTION}"

    user.app.add_flags({"alert": "desktop"})
    await user.press("enter", "a")
    await user.until(lambda: "\x1b]9;coordinator: tax needs you: Why?\a" in written)


async def home_leads_back_to_the_session(user):
    await user.press("H")
    await user.sees("Saved sessions", "3/4 merged")
    await user.press("tab", "enter")
    await user.sees("An agent asks", "Why?")
