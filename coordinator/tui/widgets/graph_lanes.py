"""A task graph as text: one task a row, joined by lanes as in a commit graph."""

from collections import Counter
from collections.abc import Collection

from coordinator.domain.session.graph import Edges, reverse

MOST_LANES = 5  # any further ones share the last column

# By what leaves the cell: up, down, left, right.
JOINTS = {
    "u": "│",
    "ud": "│",
    "ul": "╯",
    "ur": "╰",
    "ulr": "┴",
    "udl": "┤",
    "udr": "├",
    "udlr": "┼",
}


def ordered(edges: Edges) -> list[str]:
    """Each task after those that it needs, chains together, and otherwise in the given order."""
    later = reverse(edges)
    unmet = {id: sum(need in edges for need in needs) for id, needs in edges.items()}
    ready, order = [id for id in reversed(list(edges)) if not unmet[id]], []
    while ready:
        order.append(id := ready.pop())
        for dependent in reversed(later[id]):
            unmet[dependent] -= 1
            if not unmet[dependent]:
                ready.append(dependent)
    return order


def lanes(edges: Edges) -> list[tuple[str, str, str]]:
    """For each row: the task, and what to draw before and after its glyph. Rows are equally wide.

    A lane runs down from a task to the last one that needs it. A task never stands right under
    one that it needs, where no line could show it: a chain winds between two lanes.
    """
    edges = {id: list(edges.keys() & needs) for id, needs in edges.items()}
    awaited = Counter(need for needs in edges.values() for need in needs)
    held: dict[str, int] = {}
    rows, lane = [], 0
    for id in ordered(edges):
        joined = {held[need] for need in edges[id]}
        awaited.subtract(edges[id])
        ended = {held.pop(need) for need in edges[id] if not awaited[need]}
        going = set(held.values())
        lane = min(ended - {lane} or set(range(len(going) + 2)) - going - ended)
        rows.append((id, *_row(lane, joined, going)))
        if awaited[id]:
            held[id] = lane
    width = max((len(before + after) for _, before, after in rows), default=0)
    return [(id, before, after.ljust(width - len(before))) for id, before, after in rows]


def _row(lane: int, joined: Collection[int], going: Collection[int]) -> tuple[str, str]:
    last = MOST_LANES - 1
    crowded = any(other > last for other in going)
    lane = min(lane, last)
    joined, going = ({min(other, last) for other in some} for some in (joined, going))
    left, right = min({lane, *joined}), max({lane, *joined})

    def cell(at: int) -> str:
        if at in joined:
            exits = {"u": True, "d": at in going, "l": at > left, "r": at < right}
            joint = JOINTS["".join(side for side, leaves in exits.items() if leaves)]
        elif at in going:
            joint = "┆" if crowded and at == last else "│"
        else:
            joint = "─" if left < at < right else " "
        return joint + ("─" if left <= at < right else " ")

    line = "".join(map(cell, range(max({right, *going}) + 1)))[:-1]
    return line[: 2 * lane], line[2 * lane + 1 :]
