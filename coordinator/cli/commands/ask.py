"""`ask`: a question about the code, a plan or a patch."""

import re
import sys
from typing import Annotated

import typer

from coordinator.cli.options import Json, flags_of, location_of, session_of, show, show_json
from coordinator.domain.errors import UsageError
from coordinator.domain.questions import Selection
from coordinator.domain.text import cost, visible


def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="What you want to know.", show_default=False)],
    task: Annotated[
        str | None, typer.Option(metavar="ID", help="Ask about this task and its patch.")
    ] = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Ask about the session's plan, and what has merged.")
    ] = False,
    lines: Annotated[
        str | None, typer.Option(metavar="PATH:FIRST-LAST", help="Ask about these lines.")
    ] = None,
    follow_up: Annotated[
        bool, typer.Option("--follow-up", help="Go on from the last answer on the same topic.")
    ] = False,
    json: Json = False,
) -> None:
    """Ask about the code as it is now, a plan or a patch. It changes nothing."""
    from coordinator.cli.answerer import wait_for_answer
    from coordinator.client.questions import Topic
    from coordinator.settings.layers import load_settings

    location = location_of(context)
    session = session_of(context) if task or plan or "session" in context.meta else None
    settings = load_settings(
        location.root, flags_of(context), session.state.flags if session else {}
    )
    topic = Topic(location, session.folder if session else None, task)
    earlier = topic.exchanges() if follow_up else []
    if follow_up and not earlier:
        raise UsageError("Nothing has been asked about that yet. Ask without --follow-up.")
    asked = topic.question(question, earlier, _selection(lines) if lines else None)
    exchange = wait_for_answer(location, settings, asked, _show_progress)
    topic.save([*earlier, exchange])
    if json:
        return show_json(exchange.model_dump(mode="json"))
    places = "\n".join(f"{place.path}:{place.line}" for place in exchange.citations)
    show(f"{exchange.answer}\n\n{places}".strip())
    _show_progress(f"{exchange.usage.tokens:,} tokens, {cost(exchange.usage)}")


def _selection(text: str) -> Selection:
    if not (found := re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", text)):
        raise UsageError(f"--lines takes a path and lines, such as shop.py:10-20; not {text!r}.")
    return Selection(path=found[1], first=int(found[2]), last=int(found[3] or found[2]))


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        typer.secho(visible(text), err=True, dim=True)
