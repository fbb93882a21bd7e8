"""docs/life-cycle.md against the table of phases. UPDATE_SNAPSHOTS=1 draws its diagrams anew."""

import os
from pathlib import Path

from coordinator.domain.session.phases import INTERRUPTIONS, SESSION_MOVES, TASK_MOVES

PAGE = Path(__file__).parents[3] / "docs" / "life-cycle.md"


def diagram(title, moves, *more):
    arrows = [f"{old} --> {new}" for old, targets in moves.items() for new in targets]
    lines = [f"    {line}" for line in (f"[*] --> {next(iter(moves))}", *arrows, *more)]
    return "\n".join([f"### {title}", "", "```mermaid", "stateDiagram-v2", *lines, "```", ""])


def diagrams():
    interruptions = [f"under_way --> {phase}" for phase in INTERRUPTIONS]
    task = diagram("A task", TASK_MOVES, 'state "any phase under way" as under_way', *interruptions)
    return "\n".join([diagram("A session", SESSION_MOVES), task])


def test_the_diagrams_are_the_table():
    intro, marker, drawn = PAGE.read_text(encoding="utf-8").partition("-->\n\n")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        PAGE.write_text(intro + marker + (drawn := diagrams()), encoding="utf-8")
    assert drawn == diagrams()


def test_the_page_explains_each_phase_and_no_other():
    lines = PAGE.read_text(encoding="utf-8").splitlines()
    explained = [line.split("`")[1] for line in lines if line.startswith("| `")]
    assert sorted(explained) == sorted([*SESSION_MOVES, *TASK_MOVES])
