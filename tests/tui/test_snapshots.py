"""The main screens, from fixed events. UPDATE_SNAPSHOTS=1 writes them anew."""

from pathlib import Path

import pytest

from tests.support.app import NARROW, WIDE, open_app

SNAPSHOTS = Path(__file__).with_name("snapshots")
TO_MIDDLEWARE = ["down"] * 6


@pytest.mark.parametrize(
    ("name", "size", "keys"),
    [
        ("main", WIDE, TO_MIDDLEWARE),
        ("main-narrow", NARROW, []),
        ("activity-narrow", NARROW, [*TO_MIDDLEWARE, "enter"]),
        ("tests", WIDE, [*TO_MIDDLEWARE, "2"]),
        ("brief-narrow", NARROW, [*TO_MIDDLEWARE, "4"]),
        ("timeline", NARROW, ["t"]),
        ("help", NARROW, ["?"]),
        ("limits", NARROW, ["L"]),
    ],
)
async def test_a_session_in_mid_flight(fixed_session, watch, name, size, keys):
    async with watch(fixed_session.mid_flight(), size) as user:
        await user.press(*keys)
        await user.matches(SNAPSHOTS / f"{name}.txt")


async def test_the_first_run(repo):
    async with open_app(repo.path, size=NARROW) as user:
        await user.matches(SNAPSHOTS / "first-run.txt")
