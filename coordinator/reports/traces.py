"""A session's events as the spans of a trace, named by OpenTelemetry's GenAI conventions."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import apply, fold
from coordinator.domain.session.state import State

GOAL = "goal"
NO_SDK = "Traces need the OpenTelemetry SDK. Install coordinator with its `otel` extra."
# Of LiteLLM's names for providers, those that the conventions spell differently.
PROVIDERS = {
    "bedrock": "aws.bedrock", "azure": "azure.ai.openai", "gemini": "gcp.gemini",
    "vertex_ai": "gcp.vertex_ai", "mistral": "mistral_ai", "xai": "x_ai",
}  # fmt: skip


@dataclass
class TraceSpan:
    trace: str  # each goal is a trace
    key: str  # the same in every export, so that parts that are sent apart join up
    parent: str | None
    name: str
    start: float
    end: float
    attributes: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


class Trace:
    """Takes every entry in order, with the state after it, and gives each span as it ends."""

    def __init__(self, with_content: bool) -> None:
        self._with_content = with_content
        self._open: dict[str, TraceSpan] = {}  # by what they are of, such as "task a"

    def add(self, entry: ev.Entry, state: State) -> list[TraceSpan]:
        self._entry, self._state = entry, state
        return list(self._spans(entry.event))

    def unfinished(self) -> list[TraceSpan]:
        """What is still under way, as far as it has come."""
        return [span for of in list(self._open) for span in self._end(of, finished=False)]

    def _spans(self, event: ev.Event) -> Iterator[TraceSpan]:
        task = f"task {event.task}"
        match event:
            case ev.SessionStarted() | ev.GoalAdded():
                workflow = {"gen_ai.operation.name": "invoke_workflow"}
                text = self._content({"coordinator.goal": self._state.goal.text})
                self._begin(GOAL, GOAL, "invoke_workflow coordinator", workflow | text)
            case ev.SessionEnded():
                yield from self._end(GOAL, ending=event.ending)
                yield from self.unfinished()
            case ev.TaskStarted():
                self._begin(task, GOAL, task, {"coordinator.task": event.task})
            case ev.TaskMerged():
                yield from self._end(task, outcome="merged")
            case ev.TaskEnded():
                failed = "failed" if event.outcome == "failed" else None
                yield from self._end(task, failed, outcome=event.outcome)
            case ev.RequestOpened(request=request):
                about = {"coordinator.request": request.id, "coordinator.risk": request.risk}
                self._begin(request.id, f"task {request.task}", f"wait {request.kind}", about)
            case ev.RequestAnswered():
                yield from self._end(event.request, decision=event.decision, by=event.by)
            case ev.RequestWithdrawn():
                yield from self._end(event.request, decision="withdrawn")
            case ev.PatchSubmitted():
                self._begin(f"check {event.task} {event.candidate}", task, "check patch", {})
            case ev.PatchChecked():
                failed = "checks_failed" if event.evidence.failures else None
                yield from self._end(f"check {event.task} {event.candidate}", failed)
            case ev.ChecksFinished():
                about = {"vcs.ref.head.revision": event.commit}
                yield self._span(task, "check commit", about, event.seconds)
            case ev.AgentEvent():
                yield from self._of_agent(event)

    def _of_agent(self, event: ev.AgentEvent) -> Iterator[TraceSpan]:
        turn, agent = f"agent {event.agent}", self._state.agent(event.agent)
        if isinstance(event, ev.AgentStarted | ev.MessagesRead | ev.ModelReplied):
            about = _operation("invoke_agent", agent.model)
            about |= {"gen_ai.agent.name": agent.role, "gen_ai.agent.id": event.agent}
            if isinstance(event, ev.AgentStarted):
                about |= self._content(
                    {
                        "gen_ai.system_instructions": json.dumps([_text(event.system)]),
                        "gen_ai.input.messages": _message("user", event.brief),
                    }
                )
            self._begin(turn, f"task {event.task}", f"invoke_agent {agent.role}", about)
        match event:
            case ev.ModelReplied():
                yield self._span(turn, f"chat {event.model}", self._chat(event), event.seconds)
            case ev.ModelRetried():
                span = self._span(turn, "wait retry", {"coordinator.limited": event.rate_limited})
                span.end += event.wait
                yield span
            case ev.ToolFinished():
                about = {
                    "gen_ai.operation.name": "execute_tool",
                    "gen_ai.tool.name": event.tool,
                    "gen_ai.tool.call.id": event.call_id,
                    **self._content({"gen_ai.tool.call.result": event.result}),
                }
                span = self._span(turn, f"execute_tool {event.tool}", about, event.seconds)
                span.error = "tool_failed" if event.failed else None
                yield span
            case ev.AgentSubmitted():
                yield from self._end(turn)

    def _chat(self, event: ev.ModelReplied) -> dict[str, Any]:
        usage, calls = event.usage, event.message.get("tool_calls") or []
        parts = [{"type": "tool_call", "id": call["id"], **call["function"]} for call in calls]
        said = _message("assistant", event.message.get("content") or "", *parts)
        return {
            **_operation("chat", event.model),
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
            **({} if usage.cost_usd is None else {"coordinator.cost_usd": usage.cost_usd}),
            **self._content({"gen_ai.output.messages": said}),
        }

    def _content(self, attributes: dict[str, str]) -> dict[str, str]:
        return attributes if self._with_content else {}

    def _span(
        self, inside: str, name: str, attributes: dict[str, Any], seconds: float = 0.0
    ) -> TraceSpan:
        (seq, now, _), session = self._entry, self._state.start.session
        parent = self._open.get(inside) or self._open.get(GOAL)
        trace = f"{session} {self._state.started_at} {len(self._state.goals)}"
        about = {"gen_ai.conversation.id": session, **attributes}
        key = f"{trace} {seq} {name}"
        return TraceSpan(
            trace, key, parent.key if parent else None, name, now - seconds, now, about
        )

    def _begin(self, of: str, inside: str, name: str, attributes: dict[str, Any]) -> None:
        self._open.setdefault(of, self._span(inside, name, attributes))

    def _end(self, of: str, error: str | None = None, **facts: object) -> Iterator[TraceSpan]:
        if span := self._open.pop(of, None):
            span.end, span.error = self._entry.at, error
            span.attributes |= {f"coordinator.{name}": value for name, value in facts.items()}
            yield span


def replay(trace: Trace, entries: Iterable[ev.Entry]) -> list[TraceSpan]:
    first, *later = entries
    state = fold([first])
    spans = trace.add(first, state)
    for entry in later:
        apply(state, entry)
        spans += trace.add(entry, state)
    return spans


def has_sdk() -> bool:
    try:
        import_module("opentelemetry.exporter.otlp.proto.http.trace_exporter")
    except ImportError:
        return False
    return True


def _operation(name: str, model: str) -> dict[str, Any]:
    provider = model.partition("/")[0]
    return {
        "gen_ai.operation.name": name,
        "gen_ai.provider.name": PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model,
    }


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "content": text}


def _message(role: str, text: str, *more: dict[str, Any]) -> str:
    return json.dumps([{"role": role, "parts": [_text(text), *more]}])
