import pytest

from tests.support.outside import FakeAgent, leave_home


@pytest.fixture
def fake_agent(team, monkeypatch):
    leave_home(team.root, monkeypatch)
    yield FakeAgent(team)
    assert not team.endpoint.requests
