"""What the sandbox blocks is put to the person, and counts against nobody."""

import socket

import pytest

from coordinator.domain.session import events as ev
from coordinator.journal.remembered_hosts import remembered_hosts
from tests.support.sandboxes import require
from tests.support.team import SUBMIT, shell, task, write

pytestmark = pytest.mark.slow

TAX = write("tax.py", "RATE = 1\n")


@pytest.fixture
def port():
    require("bubblewrap")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def connect(port):
    return f": > /dev/tcp/127.0.0.1/{port}"


async def test_checks_that_need_a_port_of_the_machine_ask_for_it(team, port):
    team.plans((task("tax", "tax.py"), [TAX, SUBMIT]))
    team.start(check=connect(port), sandbox="bubblewrap")
    await team.run("plan")
    assert f"local_ports = [{port}]" in team.waiting("network").reasons[0]
    assert not team.events(ev.ChecksFinished)

    team.answer("network", "approve", remember=True)
    await team.run("plan")
    assert team.waiting("patch")
    assert remembered_hosts(team.session.folder.path.parents[1]) == [f"localhost:{port}"]


async def test_a_port_kept_shut_is_not_asked_about_again_for_the_checks(team, port):
    own = f"localhost:{port}"
    steps = [shell(connect(port)), shell(connect(port), connect=[own]), TAX, SUBMIT]
    team.plans((task("tax", "tax.py", checks=[connect(port)]), steps))
    team.start(sandbox="bubblewrap", max_attempts=1)
    await team.run("plan")
    assert f"connect=['{own}']" in team.asked("executor")[1].news

    team.answer("network", "reject")
    await team.run("plan")
    assert "refused" in team.asked("executor")[2].news
    assert "sandbox blocked" in " ".join(team.waiting("failure").reasons)


async def test_later_commands_reach_a_background_command(team):
    serve = shell("mkfifo $TMPDIR/pipe; echo served > $TMPDIR/pipe", background=True)
    team.plans((task("tax", "tax.py"), [serve, shell("cat $TMPDIR/pipe"), TAX, SUBMIT]))
    team.start()
    await team.run("plan")

    assert "in the background" in team.asked("executor")[1].news
    assert "[exit 0]\nserved" in team.asked("executor")[2].news
