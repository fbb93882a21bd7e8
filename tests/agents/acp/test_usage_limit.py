from datetime import UTC, datetime

import pytest

from coordinator.agents.acp.usage_limit import limit_in

NOW = datetime(2026, 6, 1, 12, 0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("words", "until"),
    [
        ("You've hit your session limit · resets 5pm (Europe/Berlin)", "01 15:01"),
        ("You've hit your limit · resets 9:30am (UTC)", "02 09:31"),
        ("You've hit your usage limit. Try again at Jun 3rd, 2026 8:05 PM.", "03 20:06"),
        ("Your quota will reset after 2h3m.", "01 14:03"),
        ("Usage limit reached", "01 12:15"),
        ("You've reached your Fable limit", "01 12:15"),
        ("You're out of extra usage · resets 5pm (UTC)", "01 17:01"),
        ("5-hour limit reached · resets 11:55am (UTC)", "01 12:15"),
    ],
)
def test_it_reads_when_the_limit_resets(words, until):
    assert f"{limit_in(words, NOW).until.astimezone(UTC):%d %H:%M}" == until


@pytest.mark.parametrize(
    "words",
    [
        "You're out of usage credits. Switch to another model.",
        "You've hit your monthly spend limit",
        "RESOURCE_EXHAUSTED, limit: 0. Please retry in 12s.",
    ],
)
def test_a_limit_that_waiting_would_not_end_has_no_time(words):
    assert limit_in(words, NOW).until is None


@pytest.mark.parametrize(
    "words",
    ["No such model.", "Disk quota exceeded", "Context limit reached", "No /src/rate-limiter/a"],
)
def test_another_error_is_no_limit(words):
    assert limit_in(words, NOW) is None
