import pytest

from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import IllegalEvent
from coordinator.journal.recorder import Recorder


def test_an_event_that_could_not_be_read_back_is_not_stored(team):
    recorder = Recorder(team.start().folder)
    with pytest.raises(IllegalEvent):
        recorder.record(ev.SessionPaused(), ev.TaskReset(task="nobody"))
    recorder.record(ev.BaselineAccepted())

    assert not recorder.state.paused and not team.state.paused and team.state.seq == 2
