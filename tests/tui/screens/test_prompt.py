from textual import events

from coordinator.tui.screens.prompt import Prompt
from tests.support.app import open_app


async def test_enter_waits_for_the_letters_that_were_typed_before_it(repo):
    words, sent = "acceptsecondstoo" * 4, []
    async with open_app(repo.path) as user:
        await user.app.push_screen(Prompt("Comment"), sent.append)
        await user.sees("Comment")
        for letter in words:  # all at once, as from a slow connection; the pilot would wait
            user.app.post_message(events.Key(letter, letter))
        user.app.post_message(events.Key("enter", "\r"))

        assert await user.until(lambda: sent) == [words]
