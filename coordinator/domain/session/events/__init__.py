"""Frozen, past-tense facts. A session is its events, and nothing else."""

from coordinator.domain.session.events.agents import *  # noqa: F403
from coordinator.domain.session.events.base import *  # noqa: F403
from coordinator.domain.session.events.checks import *  # noqa: F403
from coordinator.domain.session.events.goals import *  # noqa: F403
from coordinator.domain.session.events.session import *  # noqa: F403
from coordinator.domain.session.events.tasks import *  # noqa: F403
