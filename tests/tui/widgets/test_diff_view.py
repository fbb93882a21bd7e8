from contextlib import asynccontextmanager

import pytest
from textual.app import App

from coordinator.tui.widgets.diff import highlight
from coordinator.tui.widgets.diff.rows import Note, Place
from coordinator.tui.widgets.diff.view import DiffView
from tests.support.app import User
from tests.support.repo import Repo

NUMBERS = "".join(f"line_{n} = {n}\n" for n in range(1, 41))


@pytest.fixture
def diff_of(tmp_path):
    def make(before, after):
        repo = Repo.create(tmp_path / "repo", {"kept": "kept\n", **before})
        repo.commit(after)
        return repo.git("diff", "-M", "@~", "@") + "\n"

    return make


@asynccontextmanager
async def viewing(text, size=(60, 16)):
    view = DiffView()

    class Viewer(App):
        def compose(self):
            yield view

    async with Viewer().run_test(size=size) as pilot:
        view.show(text)
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()
        yield User(pilot), view


def segments(view):
    return [segment for y in range(view.size.height) for segment in view.render_line(y)]


async def test_only_the_changed_words_of_a_line_stand_out(diff_of):
    text = diff_of({"a.py": "total = price * count\n"}, {"a.py": "new()\ntotal = cost * count\n"})
    async with viewing(text) as (_, view):
        bold = [part.text for part in segments(view) if part.style.bold and part.text.isalpha()]
        assert bold == ["price", "cost"]


async def test_code_is_highlighted_even_inside_a_string_that_crosses_a_block(diff_of):
    source = 'return_ = """\n' + "    return\n" * highlight.BLOCK + '"""\nreturn\n'
    async with viewing(diff_of({}, {"a.py": source})) as (user, view):
        await user.press("G")
        *in_string, keyword = [p.style.color for p in segments(view) if p.text.strip() == "return"]
        assert len(set(in_string)) == 1
        assert keyword not in in_string


async def test_side_by_side_pairs_old_and_new_and_keeps_the_place(diff_of):
    text = diff_of({"a.py": NUMBERS}, {"a.py": NUMBERS.replace("= 20", "= 0")})
    async with viewing(text) as (user, view):
        view.go_to(Place("a.py", 20))
        view.toggle_split()
        await user.pilot.pause()
        (line,) = [line for line in user.screen.splitlines() if "line_20" in line]
        assert line.split() == ["▌20", "-", "line_20", "=", "20", "│20", "+", "line_20", "=", "0"]


@pytest.mark.parametrize("split", [False, True])
async def test_a_long_line_wraps_and_loses_no_character(diff_of, split):
    text = diff_of({"a.txt": "old\n"}, {"a.txt": "q" + "漢" * 60 + "z" * 70 + "\n"})
    async with viewing(text) as (user, view):
        if split:
            view.toggle_split()
        await user.pilot.pause()
        assert (user.screen.count("漢"), user.screen.count("z")) == (60, 70)


async def test_the_keys_reach_the_end_of_a_line_that_is_higher_than_the_view(diff_of):
    text = diff_of({}, {"a.js": "x" * 600 + " MID " + "x" * 600 + " END\nlast\n"})
    async with viewing(text, (60, 8)) as (user, _):
        screens = []
        for _ in range(5):
            await user.press("pagedown")
            screens.append(user.screen)
        assert all(any(word in screen for screen in screens) for word in ("MID", "END", "last"))


async def test_markup_escapes_and_overrides_are_spelled_out(diff_of):
    text = diff_of({}, {"[b]\u202e.txt": "[red]a[/] \x1b[2J \u202eevil\r\n"})
    async with viewing(text) as (user, view):
        assert "[b]\\u202e.txt" in user.screen
        assert "[red]a[/] \\x1b[2J \\u202eevil␍" in user.screen
        assert [p.text for p in segments(view) if p.style.reverse] == ["\\x1b", "\\u202e"]


async def test_renames_modes_links_and_binary_files_are_put_in_words(tmp_path):
    repo = Repo.create(tmp_path, {"old.py": NUMBERS, "run.sh": "true\n"})
    (tmp_path / "run.sh").chmod(0o755)
    (tmp_path / "link").symlink_to("run.sh")
    repo.git("add", "run.sh", "link")
    repo.commit({"old.py": None, "new.py": NUMBERS, "logo.png": b"\0\1", "empty": ""})
    async with viewing(repo.git("diff", "-M", "@~", "@") + "\n", (80, 24)) as (user, _):
        for words in (
            "Renamed from old.py, with the same content",
            "Was plain (100644), is now executable (100755).",
            "This file is a link.",
            "The new file ends without a newline.",
            "A binary file, added.",
            "An empty file, added.",
        ):
            assert words in user.screen


async def test_a_note_stands_under_its_line_or_else_under_its_file(diff_of):
    text = diff_of({"a.py": NUMBERS}, {"a.py": NUMBERS.replace("= 20", "= 0")})
    async with viewing(text) as (user, view):
        notes = [Note(Place("a.py", 20), "reviewer", "why?"), Note(Place("a.py", 2), "you", "far")]
        view.annotate(notes)
        await user.pilot.pause()
        lines = user.screen.splitlines()
        assert "you: (line 2) far" in lines[1]
        assert "line_20 = 0" in lines[[("reviewer: why?" in s) for s in lines].index(True) - 1]


async def test_a_refreshed_diff_keeps_the_readers_place(tmp_path):
    repo = Repo.create(tmp_path, {"kept": "kept\n"})
    base = repo.head
    repo.commit({"b.py": NUMBERS})
    async with viewing(repo.git("diff", base) + "\n") as (user, view):
        view.go_to(Place("b.py", 25))
        repo.commit({"a.py": NUMBERS.upper()})
        view.show(repo.git("diff", base) + "\n")
        await user.until(lambda: len(view.files) == 2)
        await user.sees("▌   25 + line_25")


async def test_of_a_huge_diff_only_what_is_in_view_is_highlighted(diff_of, monkeypatch):
    lexed, syntax = [], highlight.syntax
    monkeypatch.setattr(
        highlight, "syntax", lambda *given: lexed.append(given[2]) or syntax(*given)
    )
    text = diff_of({}, {"a.py": "".join(f"x = {n}\n" for n in range(20_000))})
    async with viewing(text) as (user, _):
        await user.press("G")
        await user.sees("x = 19999")
        assert set(lexed) == {0, 19_999 // highlight.BLOCK}


async def test_a_click_moves_the_cursor_and_scrolling_takes_it_along(diff_of):
    async with viewing(diff_of({}, {"a.py": NUMBERS})) as (user, view):
        await user.pilot.click(view, offset=(10, 4))
        assert view.row.places == [Place("a.py", 3)]
        view.scroll_to(y=20, animate=False)
        await user.sees("▌   19 + line_19")


async def test_an_empty_diff_says_so_and_takes_every_key():
    async with viewing("") as (user, _):
        await user.press("j", "k", "G", "pagedown")
        assert "No changes." in user.screen


async def test_a_line_that_no_test_ran_is_marked_in_the_gutter(diff_of):
    async with viewing(diff_of({}, {"a.py": "ran()\nmissed()\n"})) as (_, view):
        view.untested = {"a.py": [2]}
        view.show_files(view.files)
        heading, _, ran, missed = (view.render_line(y).text.rstrip() for y in range(4))
        assert heading.endswith("! 1 line that no test ran")
        assert ran.endswith("1 + ran()") and missed.endswith("2!+ missed()")
