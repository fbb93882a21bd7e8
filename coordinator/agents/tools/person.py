"""The tools that ask the person."""

from pydantic import Field

from coordinator.agents.permissions import Refused, require_approval
from coordinator.agents.tools.base import Result, Tool, ToolContext
from coordinator.domain.patches.scope import escapes, is_malformed
from coordinator.domain.patches.validation import holders
from coordinator.domain.session.plan import Glob
from coordinator.domain.session.requests import QuestionRequest, ScopeRequest


class Ask(Tool):
    """Ask the person what only they can know. You wait for the answer, so ask rarely."""

    question: str

    async def run(self, context: ToolContext) -> Result:
        agent, subject = context.agent, context.call.subject
        request = QuestionRequest(
            job=agent.job, agent=agent.id, subject=subject, summary=self.question
        )
        answer = agent.services.recorder.ask(request)
        text = {
            "reply": f"The person answers: {answer.text}",
            "approve": "The person leaves it to you. Say what you chose when you submit.",
            "reject": "The person gives no answer. Go on without one.",
        }[answer.decision]
        return Result(text, text, from_person=answer.decision == "reply")


class RequestScope(Tool):
    """Ask the person to let you change paths outside your scope."""

    paths: list[Glob] = Field(min_length=1)
    reason: str

    @property
    def summary(self) -> str:
        return ", ".join(self.paths)

    async def run(self, context: ToolContext) -> Result:
        recorder, subject = context.agent.services.recorder, context.call.subject
        require_approval(
            recorder.state.answer_about(subject) or recorder.ask(self._request(context))
        )
        return Result(f"Granted: {self.summary}.", "granted")

    def _request(self, context: ToolContext) -> ScopeRequest:
        state = context.agent.services.recorder.state
        assert context.agent.task
        if escaping := [path for path in self.paths if escapes(path) or is_malformed(path)]:
            raise Refused(f"Not globs of the repository's files: {', '.join(escaping)}.", "scope")
        others = [task.id for task in holders(state, context.agent.task, self.paths)]
        return ScopeRequest(
            job=context.agent.job,
            agent=context.agent.id,
            subject=context.call.subject,
            summary=f"Let {context.agent.task.id} change {self.summary}",
            paths=self.paths,
            reasons=[self.reason, *(f"{id} holds them too, so may conflict." for id in others)],
            risk="medium",
        )
