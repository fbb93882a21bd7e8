"""Which commands run, ask or are refused. A courtesy: the sandbox is the boundary."""

from coordinator.domain.command_policy.rules import judge, uses_package_manager
from coordinator.domain.command_policy.verdict import Confinement, Verdict

__all__ = ["Confinement", "Verdict", "judge", "uses_package_manager"]
