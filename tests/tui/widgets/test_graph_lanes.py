from hypothesis import given
from hypothesis import strategies as st

from coordinator.tui.widgets.graph_lanes import MOST_LANES, lanes


def drawn(edges):
    return [f"{before}o{after} {id}" for id, before, after in lanes(edges)]


def test_a_diamond_opens_and_closes():
    assert drawn({"d": ["b", "c"], "a": [], "b": ["a"], "c": ["a"]}) == [
        "o   a",
        "├─o b",
        "o │ c",
        "╰─o d",
    ]


def test_a_chain_looks_unlike_independent_tasks():
    assert drawn({"a": [], "b": ["a"], "c": ["b"]}) == ["o   a", "╰─o b", "o─╯ c"]
    assert drawn({"a": [], "b": [], "c": []}) == ["o a", "o b", "o c"]


def test_chains_stay_together():
    edges = {"a1": [], "b1": [], "a2": ["a1"], "b2": ["b1"]}
    assert [id for id, _, _ in lanes(edges)] == ["a1", "a2", "b1", "b2"]


def test_two_hundred_lanes_share_a_few_columns():
    edges = {f"t{n}": [] for n in range(200)}
    rows = drawn(edges | {"end": list(edges)})
    assert rows[100] == "│ │ │ │ o t100"
    assert rows[-1] == "o─┴─┴─┴─╯ end"


@given(st.lists(st.sets(st.integers(0, 30), max_size=4), max_size=30))
def test_any_graph_has_each_task_once_below_what_it_needs(needs):
    edges = {str(n): [str(m) for m in some if m < n] for n, some in enumerate(needs)}
    rows = lanes(edges)
    order = [id for id, _, _ in rows]
    assert sorted(order) == sorted(edges)
    assert all(order.index(need) < order.index(id) for id in edges for need in edges[id])
    widths = {len(before + after) for _, before, after in rows}
    assert len(widths) <= 1 and all(width < 2 * MOST_LANES for width in widths)
