"""What an outside agent has been told and granted, rebuilt from its events."""

from collections.abc import Iterator
from typing import Any

from acp.schema import ImageContentBlock, TextContentBlock

from coordinator.agents.acp.connection import Block
from coordinator.agents.acp.permissions import PERMISSION
from coordinator.agents.agent import Agent
from coordinator.agents.conversation import Conversation
from coordinator.domain.session import events as ev
from coordinator.domain.text import first_line
from coordinator.domain.usage import Usage
from coordinator.models.calls import Abilities, Message

WINDOW = 128_000  # it manages its own; this only sizes the brief
ENDING = "ending"  # the id of a call that ends a turn; any other came over MCP
OWN_CALLS_RETOLD = 50
INTERRUPTED = (
    "You were interrupted. If a command was running, its outcome is unknown: see what it did "
    "before you repeat it. Go on with your work."
)
RETOLD = (
    "You began this work in a session that cannot be continued; what passed is above. Any edits "
    "of yours are still in the worktree. Go on from there."
)


class History(Conversation):
    """The agent's own tool calls are in the journal too, but are never pending here."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.services.recorder, agent.id, Abilities(WINDOW, sees_images=True))
        self.is_briefed = False  # it has answered in its present session
        self.spent = Usage()  # in that session
        self.grants: list[str] = []  # approved, and not yet used
        self.own_calls: dict[str, str] = {}  # how each last ended, the latest last

    def news(self, manual: str, takes_images: bool) -> list[Block]:
        """What its session has yet to hear. For a new one, that is everything."""
        messages = self.messages
        spoke = max((n for n, it in enumerate(messages) if it["role"] == "assistant"), default=0)
        if self.is_briefed:
            messages = messages[spoke + 1 :] or [{"content": INTERRUPTED}]
        else:
            messages.insert(1, {"content": manual})  # after the role's prompt
            messages += [{"content": self._own_work()}] if self.own_calls else []
            messages += [{"content": RETOLD}] if spoke else []
        return [block for message in messages for block in _blocks(message, takes_images)]

    def _own_work(self) -> str:
        lines = [f"- {call} ({end})" for call, end in self.own_calls.items()][-OWN_CALLS_RETOLD:]
        return "\n".join(
            ["Your latest calls of your own tools, which are not shown above:", *lines]
        )

    def _apply(self, event: ev.Event) -> None:
        match event:
            case ev.OutsideSessionOpened():
                self.is_briefed, self.spent = False, Usage()
            case ev.ModelReplied():
                self.is_briefed = True
                self.spent += event.usage
            case ev.ToolFinished(failed=False) if event.tool == PERMISSION:
                self.grants.append(event.summary)
            case ev.ToolStarted() if event.summary in self.grants:
                self.grants.remove(event.summary)
            case ev.AgentSubmitted():
                self.grants = []
        is_words = isinstance(event, ev.ModelReplied) and not event.message.get("tool_calls")
        if is_words and (self.pending or not vars(event)["message"]):
            return  # the end of a stopped turn, which must not hide the result that is due
        if self.pending or not isinstance(event, ev.ToolStarted | ev.ToolFinished):
            super()._apply(event)
        else:
            self._note_own_call(event)

    def _note_own_call(self, event: ev.ToolStarted | ev.ToolFinished) -> None:
        call = f"{event.tool} {first_line(event.summary, 200)}"
        self.own_calls.pop(call, None)
        if isinstance(event, ev.ToolStarted):
            self.own_calls[call] = "started, and its outcome is unknown"
        else:
            self.own_calls[call] = "failed or was stopped" if event.failed else "done"


def _blocks(message: Message, takes_images: bool) -> Iterator[Block]:
    if message.get("role") == "assistant":
        for call in message.get("tool_calls") or []:
            yield _text("You called {name}: {arguments}".format_map(call["function"]))
    elif message.get("tool_call_id", ENDING) != ENDING:
        yield _text(f"The result of your last call:\n\n{message['content']}")
    elif isinstance(content := message["content"], str):
        yield _text(content)
    else:
        yield from (_part(part, takes_images) for part in content)


def _part(part: dict[str, Any], takes_images: bool) -> Block:
    if "text" in part:
        return _text(part["text"])
    if not takes_images:
        return _text("You cannot be shown that image; say so if it matters.")
    kind, _, data = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
    return ImageContentBlock(type="image", data=data, mime_type=kind)


def _text(text: str) -> Block:
    return TextContentBlock(type="text", text=f"{text}\n\n")  # agents join blocks as they are
