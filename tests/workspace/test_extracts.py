import pytest

from coordinator.workspace.repomap.extracts import Extract

SHOP = """\
\"""The shop.\"""

import math
from tax import RATE


class Cart:
    @property
    def total(self):
        return sum(self.prices)

    def clear(self):
        self.prices = []


def rounded(cart):
    return math.floor(cart.total)
""".splitlines()


def shown(extract, *ranges, room=10_000):
    for lines in ranges:
        room = extract.take(lines, room)
    return sorted(extract.chosen)


@pytest.mark.parametrize(
    ("place", "first", "last"),
    [
        ("9-10", 9, 10),
        ("L9-L10", 9, 10),
        ("16-999999999", 16, 17),
        ("Cart.total", 8, 12),
        ("Cart::total", 8, 12),
        ("rounded()", 16, 17),
    ],
)
def test_a_place_is_a_range_or_a_symbol_with_its_decorators(place, first, last):
    extract = Extract("shop.py", SHOP)

    assert shown(extract, *extract.at(place)) == list(range(first, last + 1))


@pytest.mark.parametrize("place", ["missing", "40-50", "10-9", "("])
def test_a_place_that_is_not_there_gives_no_lines(place):
    extract = Extract("shop.py", SHOP)

    assert shown(extract, *extract.at(place)) == []


def test_the_opening_goes_past_a_constant_among_the_imports():
    extract = Extract("shop.py", ["import os", "TYPE_CHECKING = False", *SHOP[2:]])

    assert shown(extract, extract.opening) == [1, 2, 3, 4, 5]


def test_a_few_uses_of_a_name_can_stand_for_all():
    extract = Extract("test_shop.py", ["total()", *[""] * 9] * 5)

    assert [lines[2] for lines in extract.uses(["total"], most=2)] == [1, 11]
    assert len(extract.uses(["total"])) == 5


def test_a_heading_is_a_symbol_and_a_language_with_no_grammar_is_searched():
    page = Extract("a.md", ["# Shop", "", "## Tax", "A fifth.", "", "## Fees", "", "None.", "."])
    ruby = Extract("a.rb", [*["# filler"] * 50, "def total", "  1", "end"])

    assert {3, 4} <= set(shown(page, *page.at("Tax"))) and 8 not in page.chosen
    assert shown(ruby, *ruby.at("total")) == [49, 50, 51, 52, 53]


def test_a_range_follows_its_lines_when_an_earlier_task_moves_them():
    now = ["import os", "import re", *SHOP[:9], "        check(self)", *SHOP[9:]]
    extract = Extract("shop.py", now, earlier=SHOP)
    shown(extract, *extract.at("9-10"))

    assert str(extract).splitlines() == [
        "…",
        "11\t    def total(self):",
        "12\t        check(self)",
        "13\t        return sum(self.prices)",
        "[20 lines in all.]",
    ]


def test_the_outline_names_what_is_not_shown():
    extract = Extract("shop.py", SHOP)

    assert shown(extract, extract.opening, range(9, 11)) == [3, 4, 5, 9, 10]
    assert extract.outline() == "Cart:7 Cart.clear:12 rounded:16"


def test_lines_are_taken_only_while_there_is_room():
    extract = Extract("shop.py", SHOP)

    assert shown(extract, extract.whole, room=40) == [1, 2, 3]
