"""The boundary around every command that an agent, a check or a setup runs."""

from coordinator.workspace.sandbox.choose import Preference, open_sandbox
from coordinator.workspace.sandbox.kept import Background, Outcome
from coordinator.workspace.sandbox.runner import Sandbox
from coordinator.workspace.sandbox.spec import SandboxSpec

__all__ = ["Background", "Outcome", "Preference", "Sandbox", "SandboxSpec", "open_sandbox"]
