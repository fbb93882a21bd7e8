"""The tool that runs a command."""

from dataclasses import replace

from pydantic import PositiveFloat

from coordinator.agents.permissions import Refused, permit, verdict_on
from coordinator.agents.tools.base import Result, Tool, ToolContext
from coordinator.domain.secrets import has_mask
from coordinator.domain.session import events as ev
from coordinator.domain.text import clipped

INTERRUPTED = (
    "This command was interrupted, and its outcome is unknown. It was not run again. "
    "See what it did before you repeat it."
)


class Run(Tool):
    """Run a shell command at the worktree's root, with no input. Nothing that it starts outlives
    it. `timeout` is in seconds. `network` asks the person first."""

    command: str
    timeout: PositiveFloat | None = None
    network: bool = False

    async def run(self, context: ToolContext) -> Result:
        agent, services = context.agent, context.agent.services
        if context.call.started:
            raise Refused(INTERRUPTED)
        if has_mask(self.command):
            raise Refused(
                "Not run: it holds a mask, which is not the secret it stands for.", "policy"
            )
        verdict = verdict_on(services, self.command, str(agent.spec.worktree), self.network)
        permit(services, self.command, verdict, agent.job, context.call.subject, agent.id)

        longest = services.recorder.state.limits.command_timeout
        timeout = min(self.timeout or longest, longest)
        spec = replace(agent.spec, network=verdict.needs_network)
        agent.record(ev.ToolStarted(**agent.stamp, tool=context.call.name, summary=self.command))
        ran = await services.sandbox.run(
            self.command, spec, timeout=timeout, on_output=agent.log.output
        )

        ending = f"timed out after {timeout:g} s" if ran.timed_out else f"exit {ran.exit_code}"
        output = clipped(services.recorder.masker.mask(ran.output), context.room)
        gist = f"{ending}, {ran.seconds:.1f} s"
        return Result(f"[{ending}]\n{output}", gist, failed=ran.timed_out or ran.exit_code != 0)
