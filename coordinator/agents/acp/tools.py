"""Our tools, as an outside agent reaches them: over MCP, or by a block that ends its turn."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from coordinator.agents.acp.history import ENDING, History
from coordinator.agents.acp.permissions import PERMISSION, Action
from coordinator.agents.acp.tool_server import SERVER
from coordinator.agents.agent import Agent, Stuck
from coordinator.agents.budgets import check_budgets
from coordinator.agents.loop import REMINDERS
from coordinator.agents.permissions import Refused
from coordinator.agents.repetition import STOP_AT
from coordinator.agents.submit import parsed
from coordinator.agents.tools.base import Offer
from coordinator.agents.tools.registry import offer_of
from coordinator.agents.tools.toolbox import Toolbox
from coordinator.domain.session import events as ev
from coordinator.domain.text import clipped
from coordinator.journal.logs import Mark

FENCED = ("ask", "request_scope", "replan")  # without MCP, it has tools of its own for the rest


class OutsideTools(Toolbox):
    def __init__(self, agent: Agent, history: History, offers: Sequence[Offer]) -> None:
        super().__init__(agent, history, offers)
        self.offers = [schema["function"] for schema in self.schemas]
        self._offers[PERMISSION] = offer_of(PERMISSION, Action)  # which no role file may name
        self._setbacks: Counter[str] = Counter()

    @property
    def _fenced(self) -> list[dict[str, Any]]:
        names = (*FENCED, self._agent.role.submit_tool)
        return [it for it in self.offers if it["name"] in names or "__" in it["name"]]

    def manual(self, served: bool) -> str:
        tools = [offer | {"parameters": json.dumps(offer["parameters"])} for offer in self._fenced]
        context: dict[str, Any] = {"tools": tools, "role": self._agent.role, "server": SERVER}
        context["names"] = [offer["name"] for offer in self.offers]
        part = "parts/served.md" if served else "parts/outside.md"
        return self._agent.services.prompts.render(part, context)

    def call_in(self, words: str) -> tuple[str, str] | None:
        """Its name and arguments. Of several, one may be a mere quotation, so none counts."""
        names = "|".join(offer["name"] for offer in self._fenced)
        block = rf"```(?:json +)?({names}|json)[ \t\r]*\n(.*?)```[ \t\r]*$"
        found = re.findall(block, words, re.DOTALL | re.MULTILINE)
        named = [(name, arguments) for name, arguments in found if name != "json"]
        if not named:  # a block marked only as JSON counts if it is plainly the submission
            submit = self._agent.role.submit_tool
            named = [
                (submit, arguments) for _, arguments in found if self._is_submission(arguments)
            ]
        return named[0] if len(named) == 1 else None

    def _is_submission(self, arguments: str) -> bool:
        with suppress(Refused):
            return bool(parsed(self._agent.role.contract, arguments))
        return False

    async def needs_a_turn(self) -> bool:
        """Carry out the call that ended its last turn, and see whether it has more to do."""
        agent, history = self._agent, self._conversation
        history.catch_up()
        while history.pending:
            call = history.pending[0]
            await self.use(call)
            history.catch_up()
            if history.reply_went_wrong and call.id == ENDING:
                kind = call.arguments if call.name == PERMISSION else ENDING
                self._set_back(kind, str(history.messages[-1]["content"]))
        if agent.state.submission is not None:
            return False
        check_budgets(agent)
        self.check_progress()
        return True

    def check_progress(self) -> None:
        if self._conversation.repetitions.count > STOP_AT:
            raise Stuck(self._agent, "It keeps repeating calls that it has already made.")

    def read_messages(self) -> None:
        if unread := self._agent.state.unread:
            self._agent.record(ev.MessagesRead(**self._agent.stamp))
            self._agent.log.line(Mark.NOTICE, "\n".join(message.text for message in unread))
        self._conversation.catch_up()

    def remind(self, words: str, served: bool, cut_short: bool) -> None:
        agent, submit = self._agent, self._agent.role.submit_tool
        if cut_short:
            text = "Your turn reached a limit of your own program. Go on, with less at a time."
        elif served:
            text = f"Only tool calls have effect. Go on with one, or end with {submit}."
        else:
            text = (
                "That had no effect. End your turn with exactly one fenced block that opens with "
                f"```{submit}, or the name of another tool of ours, and holds JSON."
            )
        agent.record(ev.MessageQueued(**agent.stamp, text=text, speaker="reminder"))
        self._set_back(ENDING, f"It called no tool, and said: {clipped(words.strip(), 600)}")

    def note_unreached(self, program: str) -> None:
        why = f"{program} did not connect to the coordinator's tools."
        self._set_back(SERVER, why)
        self._agent.log.line(Mark.NOTICE, f"{why} It is started again.")

    def _set_back(self, kind: str, why: str) -> None:
        self._setbacks[kind] += 1
        if (times := self._setbacks[kind]) > REMINDERS:
            raise Stuck(self._agent, f"It was sent back {times} times. The last time: {why}")
