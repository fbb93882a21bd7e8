import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import psutil
import pytest

from coordinator.domain.session import events as ev
from coordinator.journal.locks import announce, is_held
from coordinator.tui.app import CoordinatorApp
from coordinator.tui.screens.goal_box import GoalBox
from coordinator.workspace.git.locate import locate
from tests.support.app import User, open_app
from tests.tui.fixed_session import FixedSession


class Listing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"id": "tiny"}]}).encode())


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Listing) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"


async def test_the_first_run_offers_a_local_server_and_writes_nothing(repo, addresses, server):
    addresses.append(server)
    async with open_app(repo.path) as user:
        await user.sees("openai/tiny", "python3 -m pytest")
        await user.press("down", "tab", *"make", "enter")
        await user.sees("New goal", "openai/tiny")
        assert user.app.flags == {"model": "openai/tiny", "api_base": server, "check": "make"}
    assert repo.git("status", "--porcelain", "--ignored") == ""


async def test_the_first_run_names_a_key_but_never_shows_it(repo, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "not-a-real-key")
    async with open_app(repo.path) as user:
        await user.sees("gemini/", "found GEMINI_API_KEY")
        assert "not-a-real-key" not in user.screen


async def test_a_goal_that_cannot_start_is_kept(repo):
    async with open_app(repo.path) as user:
        await user.sees("Go on without one")
        await user.press("down", "enter")
        await user.sees("New goal")
        await user.press(*"quick", "enter")
        await user.sees("No model is configured.")
        await user.press("escape")
        await user.sees("quick", "ctrl+q Quit")


async def test_a_saved_session_opens_and_is_watched_until_it_is_left(repo):
    older = FixedSession(repo).mid_flight()
    FixedSession(repo, goal="A newer goal", id="20280101-000000-0000")
    with announce(older.folder.engine_lock):
        async with open_app(repo.path, model="openai/none") as user:
            await user.sees("A newer goal", "1/6 merged", "Needs you")
            await user.press("tab", "tab", "down", "enter")
            await user.sees("2 need you")
            await user.until(lambda: is_held(older.folder.viewers_lock))
            await user.press("H")
            await user.sees("Saved sessions")
            await user.until(lambda: not is_held(older.folder.viewers_lock))


async def test_home_lists_what_every_session_needs_and_a_key_moves_between_them(repo):
    older = FixedSession(repo).mid_flight()
    newer = FixedSession(repo, goal="A newer goal", id="20280101-000000-0000").mid_flight()
    with announce(older.folder.engine_lock), announce(newer.folder.engine_lock):
        async with open_app(repo.path, model="openai/none") as user:
            await user.sees("Needs you · 4")
            await user.press("tab", "enter")
            await user.sees("Count by client or by route?", "An agent asks")
            assert user.app.live.session.folder == newer.folder
            await user.press("escape")
            for session in (older, newer):
                await user.press("ctrl+n")
                await user.until(lambda: user.app.live.session.folder == session.folder)  # noqa: B023


async def test_coming_back_to_a_session_shows_its_news_and_opens_no_more_files(
    fixed_session, watch
):
    def journals():
        files = psutil.Process().open_files()
        return sum(file.path == f"{fixed_session.folder.journal}-wal" for file in files)

    async with watch(fixed_session, agent="codex") as user:
        at_first = journals()
        for visit in range(3):
            await user.press("H")
            await user.sees("Saved sessions")
            fixed_session.add(ev.CorrectionMade(text=f"Remark {visit}."))
            await user.press("tab", "enter")
            await user.sees(f"Remark {visit}.")
        await user.until(lambda: journals() <= at_first)


async def test_what_happened_while_away_is_shown_once(fixed_session, watch):
    async with watch(fixed_session.mid_flight()) as user:
        await user.sees("While you were away", "Checked and reviewed")
    async with watch(fixed_session) as user:
        assert "While you were away" not in user.screen


@pytest.mark.parametrize("error", [OSError("No space left"), RuntimeError("No space left")])
async def test_no_error_loses_the_typed_goal(repo, monkeypatch, error):
    FixedSession(repo)
    monkeypatch.setattr("coordinator.client.create.create_session", Mock(side_effect=error))
    monkeypatch.setattr(
        "coordinator.client.start_engine._start", Mock(side_effect=OSError("No more"))
    )
    async with open_app(repo.path, model="openai/none") as user:
        await user.sees("New goal")
        await user.press(*"quick", "enter")
        await user.sees("That did not start", "No space left")
        await user.press("escape", "tab", "enter")
        await user.sees("The engine cannot start", "you to resume")
        await user.press("H")
        await user.sees("New goal", "quick")


def test_an_app_that_crashes_gives_back_what_was_typed(repo, monkeypatch):
    async def type_and_crash(pilot):
        await User(pilot).sees("New goal")
        await pilot.press(*"quick", "ctrl+j")

    FixedSession(repo)
    monkeypatch.setattr(GoalBox, "action_newline", Mock(side_effect=RuntimeError))
    app = CoordinatorApp(locate(repo.path), flags={"agent": "codex"})
    monkeypatch.setattr(app, "run", partial(app.run, headless=True, auto_pilot=type_and_crash))
    assert app.run_to_the_end() == "What you typed last:\n\nquick"


async def test_a_long_check_is_shown_and_an_empty_box_starts_nothing(repo):
    async with open_app(repo.path, agent="codex", check=f"make {'x' * 200}") as user:
        await user.sees("xxxxx")
        await user.press("enter")
        await user.sees("New goal")
        await user.press("ctrl+g", "enter", *"Why?")
        await user.sees("Type a question or a goal first.", "Why?")
