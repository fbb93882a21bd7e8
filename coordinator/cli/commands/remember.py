"""`remember`: the standing notes for a repository."""

from textwrap import indent
from typing import Annotated

import typer

from coordinator.cli.options import Json, location_of, show, show_json
from coordinator.client.memory import memory_of
from coordinator.domain.errors import UsageError
from coordinator.domain.memory import Author, Note

HEADINGS: dict[Author, str] = {
    "person": "Your notes, which every agent reads:",
    "reporter": "From earlier sessions, which the planner reads:",
}


def remember(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(help="The note.", show_default=False)] = None,
    forget: Annotated[int | None, typer.Option(metavar="N", help="Forget that note.")] = None,
    replace: Annotated[
        int | None, typer.Option(metavar="N", help="Put the text in that note's place.")
    ] = None,
    json: Json = False,
) -> None:
    """Keep a note that agents read in every session of this repository, or list the notes."""
    memory = memory_of(location_of(context))
    if forget is not None:
        if text is not None or replace is not None:
            raise UsageError("--forget takes only a number. To reword a note, use --replace.")
        memory.forget(_numbered(memory.notes(), forget))
    elif replace is not None:
        memory.remember(text or "", instead_of=_numbered(memory.notes(), replace))
    elif text is not None:
        memory.remember(text)
    if json:
        show_json([note.model_dump() for note in memory.notes()])
    else:
        show(_listing(memory.notes()) or "There are no notes. Add one with `remember TEXT`.")


def _numbered(notes: list[Note], number: int) -> Note:
    if not 1 <= number <= len(notes):
        raise UsageError(f"There is no note {number}. `coordinator remember` lists them.")
    return notes[number - 1]


def _listing(notes: list[Note]) -> str:
    lines, author = [], None
    for number, note in enumerate(notes, start=1):
        if note.by != author:
            lines.append(HEADINGS[author := note.by])
        lines.append(f"{number:3}. {indent(note.text, ' ' * 5).lstrip()}")
    return "\n".join(lines)
