import pytest

from coordinator.agents.repetition import Repetitions


@pytest.mark.parametrize(
    ("results", "count"),
    [
        (["1 failed in 0.31s", "1 failed in 0.29s", "1 failed in 0.4s"], 2),
        (["Compiling tax", "Compiling shop", "Listening"], 0),
    ],
)
def test_a_call_is_a_repetition_only_if_it_tells_nothing_new(results, count):
    repetitions = Repetitions()
    for result in results:
        repetitions.note("run tail server.log", result)
    assert repetitions.count == count
