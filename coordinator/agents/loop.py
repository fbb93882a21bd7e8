"""The one agent loop. It can be left at any point, and picks up from the journal."""

import time
from dataclasses import dataclass, replace
from typing import Any

from coordinator.agents.agent import Agent, Stuck
from coordinator.agents.brief import introduction
from coordinator.agents.budgets import check_budgets
from coordinator.agents.compaction import NoRoom, clear_point, cut_point, estimate_tokens
from coordinator.agents.conversation import Conversation
from coordinator.agents.repetition import STOP_AT, WARN_AT
from coordinator.agents.steering import saving_files, until_interrupted
from coordinator.agents.tools.registry import offered_to
from coordinator.agents.tools.toolbox import Toolbox
from coordinator.domain.lifecycle.rewind import TAKEN_BACK
from coordinator.domain.session import events as ev
from coordinator.domain.text import first_line
from coordinator.journal.logs import Mark
from coordinator.models.calls import Call, ModelUnavailable, Reply, StaleThinking, WindowExceeded

REMINDERS = 3


async def run_loop(agent: Agent) -> dict[str, Any]:
    """Work until the agent has submitted. Raises Waiting or Stuck."""
    try:
        return await _run_loop(agent)
    except ModelUnavailable as error:
        raise Stuck(agent, str(error), by_provider=True) from error


async def _run_loop(agent: Agent) -> dict[str, Any]:
    model = str(agent.settings.model)
    abilities = await agent.services.gateway.abilities(model)
    if not agent.state.role:
        agent.record(await introduction(agent, model, abilities.window))
    conversation = Conversation(agent.services.recorder, agent.id, abilities)
    toolbox = Toolbox(agent, conversation, await offered_to(agent))
    while (submission := agent.state.submission) is None:
        conversation.catch_up()
        if str(agent.settings.model) != model and not conversation.pending:
            return await _run_loop(agent)  # the person has switched it
        async with until_interrupted(agent, is_asking_the_model=not conversation.pending):
            if conversation.pending:
                await toolbox.use(conversation.pending[0])
            else:
                check_budgets(agent)
                _keep_on_track(agent, conversation)
                _read_messages(agent)
                await _step(agent, model, conversation, toolbox.schemas)
    return submission


def _keep_on_track(agent: Agent, conversation: Conversation) -> None:
    if agent.state.unread or conversation.messages[-1]["role"] == "user":
        return  # it has something new to go on
    if (silent := conversation.replies_without_a_call) > REMINDERS:
        said = first_line(" ".join(str(conversation.messages[-1].get("content")).split()), 300)
        raise Stuck(agent, f"It answered {silent} times without calling a tool. Last: {said}")
    if (repeats := conversation.repetitions.count) >= STOP_AT:
        raise Stuck(agent, "It keeps repeating calls that it has already made, though warned.")
    if silent:
        text = f"Only tool calls have effect. Go on with one, or end with {agent.role.submit_tool}."
    elif repeats >= WARN_AT:
        text = "You are repeating calls that tell you nothing new. Change course, or be stopped."
        agent.record(ev.GuardTripped(**agent.stamp, guard="repetition", detail=text))
    else:
        return
    agent.record(ev.MessageQueued(**agent.stamp, text=text, speaker="reminder"))


def _read_messages(agent: Agent) -> None:
    if unread := agent.state.unread:
        agent.record(ev.MessagesRead(**agent.stamp))
        for message in unread:
            if message.text != TAKEN_BACK:  # the log has its own line for a rewind
                agent.log.line(Mark.NOTICE, message.text)


async def _step(
    agent: Agent, model: str, conversation: Conversation, tools: list[dict[str, Any]]
) -> None:
    began, logged_at = time.monotonic(), agent.log.size
    async with saving_files(agent):
        reply = await _reply(agent, model, conversation, tools)
    facts = {"seconds": time.monotonic() - began, "logged_at": logged_at}
    agent.record(ev.ModelReplied(**agent.stamp, **vars(reply), **facts))
    conversation.catch_up()
    # The journal's copy is masked, but a file gets what the model really wrote.
    for call, real in zip(conversation.pending, reply.message.get("tool_calls") or [], strict=True):
        call.arguments = real["function"]["arguments"]


async def _reply(
    agent: Agent, model: str, conversation: Conversation, tools: list[dict[str, Any]]
) -> Reply:
    make_room(agent, conversation, tools)
    try:
        return await _ask(agent, model, conversation, tools)
    except WindowExceeded:  # the window is smaller than we were told
        window = min(conversation.abilities.window, estimate_tokens(conversation.messages, tools))
        conversation.abilities = replace(conversation.abilities, window=window)
        make_room(agent, conversation, tools)
    except StaleThinking:  # its tools have changed since, say, or a secret in it was masked
        agent.record(ev.OutputCleared(**agent.stamp, before=0))
        conversation.catch_up()
    return await _ask(agent, model, conversation, tools)


def make_room(agent: Agent, conversation: Conversation, tools: list[dict[str, Any]]) -> None:
    conversation.catch_up()
    window = conversation.abilities.window
    if (before := clear_point(conversation.entries, tools, window)) is not None:
        agent.record(ev.OutputCleared(**agent.stamp, before=before))
        conversation.catch_up()
    try:
        cut = cut_point(conversation.entries, tools, window)
    except NoRoom as error:
        raise Stuck(agent, str(error)) from None
    if cut is not None:
        agent.record(ev.ConversationCompacted(**agent.stamp, cut=cut))
        agent.log.line(Mark.NOTICE, "Earlier steps were dropped, to stay inside the window.")
        conversation.catch_up()


async def _ask(
    agent: Agent, model: str, conversation: Conversation, tools: list[dict[str, Any]]
) -> Reply:
    call = Call(
        model=model,
        messages=conversation.messages,
        tools=tools,
        session=agent.services.recorder.folder.id,
        role=agent.role.name,
        task=agent.job.task,
        effort=agent.settings.effort,
        must_call=conversation.replies_without_a_call > 0,
    )
    try:
        return await agent.services.gateway.complete(call, _Progress(agent))
    finally:
        agent.log.flush()


@dataclass
class _Progress:
    agent: Agent

    def text(self, piece: str) -> None:
        self.agent.log.prose(piece)

    def retrying(self, cause: str, wait: float, rate_limited: bool) -> None:
        stamp = self.agent.stamp
        self.agent.record(
            ev.ModelRetried(**stamp, cause=cause, wait=wait, rate_limited=rate_limited)
        )
        self.agent.log.line(Mark.NOTICE, f"{cause}. Trying again in {wait:.0f} s.")
