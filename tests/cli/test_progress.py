import os
from contextlib import suppress

import pytest

from tests.support.team import one_file

pytestmark = pytest.mark.slow


def test_a_terminal_gets_a_live_bar_under_the_lines(team, monkeypatch):
    team.plans(one_file("tax"))
    monkeypatch.setenv("TERM", "xterm")
    outside, inside = os.openpty()
    process = team.spawn("run", "Add tax", "--approve=plan,patch,land", stdout=inside)
    os.close(inside)
    painted = b""
    with os.fdopen(outside, "rb", 0) as terminal, suppress(OSError):  # Linux ends it so
        while more := terminal.read(4096):
            painted += more

    assert process.wait() == 0
    assert b"1/1 merged" in painted and "━".encode() in painted and b"tax: " in painted
