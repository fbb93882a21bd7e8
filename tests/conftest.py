import os
import sys
from functools import cache

import pytest

from coordinator.sandbox.machine import fingerprint
from coordinator.settings.providers import MODEL_BY_KEY
from tests.support.team import Team


@pytest.fixture(autouse=True, scope="session")
def _python_is_listed_once():
    """Its 50,000 files do not change during a run, and each session would list them again."""
    listing, pythons = fingerprint._listing, (sys.prefix + os.sep, sys.base_prefix + os.sep)
    kept = cache(listing)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            fingerprint, "_listing", lambda it: (kept if it.startswith(pythons) else listing)(it)
        )
        yield


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    """No test sees the developer's settings, sessions, provider keys or desktop."""
    for name in list(os.environ):
        personal = name.startswith("COORDINATOR_") and not name.startswith("COORDINATOR_TEST_")
        if personal or name in (*MODEL_BY_KEY, "DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name)
    # A test that opened this very checkout would keep .venv/tools from all later ones.
    monkeypatch.setattr("coordinator.workspace.programs._checkouts", set())
    # On a busy machine any baseline is slow, and would change the order of a test's events.
    monkeypatch.setattr("coordinator.engine.jobs.baseline.PATIENCE", 600)
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("COORDINATOR_HOME", str(folder / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))


@pytest.fixture
def team(tmp_path, monkeypatch):
    with Team(tmp_path, monkeypatch) as team:
        yield team
