"""Accepting what an agent submits: against its contract, then against the session."""

import json
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from coordinator.agents.agent import Agent
from coordinator.agents.permissions import Refused
from coordinator.agents.tools.arguments import as_meant
from coordinator.domain.session import events as ev
from coordinator.settings.documents import explain
from coordinator.workspace.threads import blocking

Model = TypeVar("Model", bound=BaseModel)


def parsed(model: type[Model], arguments: str) -> Model:
    with suppress(ValueError, RecursionError):  # validation then says what is wrong with it
        arguments = json.dumps(as_meant(json.loads(arguments), schema_of(model)))
    try:
        return model.model_validate_json(arguments)
    except ValidationError as error:
        why = f"Nothing was done, as the arguments are wrong:\n{explain(error, model)}"
        why += f"\nIt takes: {', '.join(model.model_fields)}."
        raise Refused(why, "schema") from None


async def accepted(agent: Agent, arguments: str) -> ev.AgentSubmitted:
    """The event to record, or Refused with what to fix."""
    payload = parsed(agent.role.contract, arguments)
    if faults := await blocking(agent.validate, payload):
        raise Refused("\n".join(["Not accepted. Fix this and submit again:", *faults]), "watchdog")
    if agent.state.unread:
        raise Refused("Not accepted yet: a message has arrived for you. Act on it first.")
    return ev.AgentSubmitted(**agent.stamp, payload=payload.model_dump(mode="json"))


@cache
def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    """Its JSON Schema, without what costs tokens and tells a model nothing."""
    schema = model.model_json_schema()
    definitions = schema.get("$defs", {})

    def lean(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return lean(definitions[node["$ref"].rpartition("/")[2]])
        if choices := node.get("anyOf"):  # only ever "this or null"
            node = choices[0] | node
        kept: dict[str, Any] = {
            key: node[key] for key in ("type", "enum", "description", "required") if key in node
        }
        if "items" in node:
            kept["items"] = lean(node["items"])
        if "properties" in node:
            kept["properties"] = {name: lean(part) for name, part in node["properties"].items()}
        return kept

    return {key: value for key, value in lean(schema).items() if key != "description"}
