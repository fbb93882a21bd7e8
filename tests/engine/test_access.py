"""Hidden paths and index passwords are put to the person, and their yes is remembered."""

import socket

import pytest

from coordinator.domain.settings import Settings
from coordinator.journal.remembered_access import standing_allowlist
from tests.support import sandboxes
from tests.support.team import SUBMIT, one_file, shell, task, write

pytestmark = pytest.mark.slow

TAX = write("tax.py", "RATE = 1\n")


def remembered(team):
    return standing_allowlist(Settings(), team.session.folder.path.parents[1])


async def test_a_hidden_path_is_asked_for_by_the_checks_and_by_an_agent(team, tmp_path_factory):
    rows, notes = (sandboxes.write(tmp_path_factory.mktemp(n) / n, n) for n in ("rows", "notes"))
    steps = [shell(f"cat {notes}"), shell(f"cat {notes}", show=[str(notes)]), TAX, SUBMIT]
    team.plans((task("tax", "tax.py"), steps))
    team.start(check=f"cat {rows}", sandbox="bubblewrap")
    await team.run("plan")
    assert team.waiting("access").paths == [str(rows)]

    team.answer("access", "approve", remember=True)
    await team.run("plan")
    assert f"show=['{notes}']" in team.asked("executor")[1].news

    team.answer("access", "approve")
    await team.run("plan")
    assert "[exit 0]\nnotes" in team.asked("executor")[2].news and team.waiting("patch")
    assert remembered(team).paths == (str(rows),)


async def test_setup_asks_for_a_port_of_the_machine_and_for_index_passwords(team, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:made-up-password@index.invalid/")
    install = "case $PIP_INDEX_URL in *@*) ;; *) echo 401 Unauthorized; exit 1 ;; esac"
    team.plans((task("tax", "tax.py"), [TAX, SUBMIT]))
    with socket.create_server(("127.0.0.1", 0)) as server:
        setup = f": > /dev/tcp/127.0.0.1/{server.getsockname()[1]} && {install}"
        team.start(check="true", setup=setup, sandbox="bubblewrap")
        for kind in ("network", "access"):
            await team.run("plan")
            assert not remembered(team).index_passwords
            team.answer(kind, "approve")
        await team.run("plan")

    assert team.waiting("patch") and remembered(team).index_passwords


async def test_a_setup_with_the_network_gets_a_copied_file_only_after_a_yes(team):
    settings = 'check = "test -s .env"\ncopy = [".env"]\nsetup = "{}"\n'
    team.repo.commit({".gitignore": ".env\n", "coordinator.toml": settings.format("! cat .env")})
    team.repo.write({".env": "CURRENCY=EUR\n"})
    team.plans(one_file("tax"))
    await team.run("plan")
    assert team.waiting("patch")

    team.repo.commit({"coordinator.toml": settings.format("cat .env")})
    team.start()
    await team.run("plan")
    team.answer("access", "approve")
    await team.run()
    assert team.waiting("patch")
