"""Our tools, as an outside agent reaches them: by a fenced block that ends its turn."""

import json
import re
from collections import Counter
from collections.abc import Sequence

from coordinator.agents.acp.history import History
from coordinator.agents.acp.permissions import PERMISSION, Action
from coordinator.agents.agent import Agent, Stuck
from coordinator.agents.loop import REMINDERS
from coordinator.agents.tools.base import Offer, RunLoop
from coordinator.agents.tools.registry import offer_of
from coordinator.agents.tools.toolbox import Toolbox
from coordinator.domain.session import events as ev
from coordinator.domain.text import clipped
from coordinator.journal.logs import Mark

OFFERED = ("ask", "request_scope", "replan")  # for the rest, it has tools of its own


class FencedTools(Toolbox):
    def __init__(
        self, agent: Agent, history: History, run_loop: RunLoop, offers: Sequence[Offer]
    ) -> None:
        super().__init__(agent, history, run_loop, offers)
        self.offers = [schema["function"] for schema in self.schemas]
        self._offers[PERMISSION] = offer_of(PERMISSION, Action)  # which no role file may name
        self._setbacks: Counter[str] = Counter()

    @property
    def manual(self) -> str:
        tools = [offer | {"parameters": json.dumps(offer["parameters"])} for offer in self.offers]
        context = {"tools": tools, "role": self._agent.role}
        return self._agent.services.prompts.render("parts/outside.md", context)

    def call_in(self, words: str) -> tuple[str, str] | None:
        """Its name and arguments. Of several, one may be a mere quotation, so none counts."""
        names = "|".join(offer["name"] for offer in self.offers)
        block = rf"```(?:json +)?({names})[ \t\r]*\n(.*?)```[ \t\r]*$"
        found = re.findall(block, words, re.DOTALL | re.MULTILINE)
        return found[0] if len(found) == 1 else None

    async def needs_a_turn(self) -> bool:
        """Carry out the call that ended its last turn, and see whether it has more to do."""
        agent, history = self._agent, self._conversation
        history.catch_up()
        while history.pending:
            call = history.pending[0]
            await self.use(call)
            history.catch_up()
            if history.reply_went_wrong:
                kind = call.arguments if call.name == PERMISSION else "ending"
                self._set_back(kind, str(history.messages[-1]["content"]))
        if agent.state.submission is not None:
            return False
        agent.check_budgets()
        return True

    def read_messages(self) -> None:
        if unread := self._agent.state.unread:
            self._agent.record(ev.MessagesRead(**self._agent.stamp))
            self._agent.log.line(Mark.NOTICE, "\n".join(message.text for message in unread))
        self._conversation.catch_up()

    def remind(self, words: str) -> None:
        agent = self._agent
        text = (
            "That had no effect. End your turn with exactly one fenced block that opens with "
            f"```{agent.role.submit_tool}, or the name of another tool of ours, and holds JSON."
        )
        agent.record(ev.MessageQueued(**agent.stamp, text=text, speaker="reminder"))
        self._set_back("ending", f"It called no tool, and said: {clipped(words.strip(), 600)}")

    def _set_back(self, kind: str, why: str) -> None:
        self._setbacks[kind] += 1
        if (times := self._setbacks[kind]) > REMINDERS:
            raise Stuck(self._agent, f"It was sent back {times} times. The last time: {why}")
