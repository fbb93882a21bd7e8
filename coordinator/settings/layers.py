"""Where settings come from, and which source wins."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from coordinator.domain.errors import UsageError
from coordinator.domain.secrets import is_secret_variable
from coordinator.domain.settings import FROZEN_KEYS, Settings
from coordinator.settings.documents import read_document, validated
from coordinator.settings.providers import default_model

Layer = dict[str, Any]

REPOSITORY_FILE = "coordinator.toml"
KEYS = [field.alias or name for name, field in Settings.model_fields.items()]

# A cloned repository is a stranger's: it may not choose where code or keys go, or loosen a guard.
PERSONAL = {
    "api_base", "agent", "fallback_agent", "agents", "cluster", "notify", "route", "keys",
    "sandbox", "allow", "pass_env", "retention_days", "local_ports", "allow_hosts", "mcp",
}  # fmt: skip
CEILINGS = {
    "budget_usd", "budget_tokens", "max_steps", "attempt_timeout", "memory_mb", "max_processes",
}  # fmt: skip
ADDITIVE = {"protect", "hide", "mask", "ask", "refuse"}


def user_file() -> Path:
    return user_config_path("coordinator") / "settings.toml"


def load_settings(
    root: Path, flags: Mapping[str, Any] = {}, remembered: Mapping[str, Any] = {}
) -> Settings:
    """Flags, the environment, a session's earlier flags, the repository's file, the user's."""
    personal = _from_file(user_file())
    shared = _from_file(root / REPOSITORY_FILE)
    _refuse_overreach(shared, personal, root / REPOSITORY_FILE)
    merged: Layer = {}
    given = (_clean(remembered, "An earlier flag"), _from_environment(), _clean(flags, "A flag"))
    for layer in (personal, shared, *given):
        added = {key: merged[key] + layer[key] for key in ADDITIVE & merged.keys() & layer.keys()}
        merged = _overlaid(merged, {**layer, **added})
    # An outside agent has a default model of its own.
    default = None if merged.get("agent") else default_model(os.environ)
    settings = Settings(**{"model": default} | merged)
    earlier = remembered.get("model")
    if earlier and _provider(earlier) != _provider(settings.model):
        # One provider's key must not go to the endpoint that was remembered for another.
        rest = {key: value for key, value in remembered.items() if key not in ("model", "api_base")}
        return load_settings(root, flags, rest)
    return settings


def to_remember(flags: Mapping[str, Any]) -> Layer:
    """What a resume uses again. Rules are frozen anyway, and a secret is never stored."""
    if flags.get("route"):  # it may be resumed from another folder
        flags = {**flags, "route": [str(Path(f).expanduser().absolute()) for f in flags["route"]]}
    return {
        key: value
        for key, value in flags.items()
        if key not in FROZEN_KEYS and not is_secret_variable("", str(value))
    }


def _overlaid(under: Layer, over: Layer) -> Layer:
    """Tables, such as `roles`, are merged key by key."""
    tables = {key for key, value in over.items() if isinstance(value, dict) and under.get(key)}
    return under | over | {key: _overlaid(under[key], over[key]) for key in tables}


def _provider(model: str | None) -> str:
    return (model or "").partition("/")[0]


def _clean(layer: Mapping[str, Any], source: object) -> Layer:
    return validated(Settings, layer, source).model_dump(exclude_unset=True)


def _from_file(path: Path) -> Layer:
    return _clean(read_document(path), path) if path.exists() else {}


def _from_environment() -> Layer:
    layer: Layer = {}
    for key in KEYS:
        name = f"COORDINATOR_{key.upper()}"
        if text := os.environ.get(name):
            value = text
            if text[0] in "[{":  # a list or table in JSON, or else a shell command
                with suppress(ValueError):
                    value = json.loads(text)
            layer |= _clean({key: value}, name)
    return layer


def _refuse_overreach(shared: Layer, personal: Layer, path: Path) -> None:
    advice = f"Move it to {user_file()}, or use a flag or the environment."
    roles = shared.get("roles", {}).items()
    agents = [f"roles.{name}.{key}" for name, role in roles for key in role if key in PERSONAL]
    for key in [*sorted(PERSONAL & shared.keys()), *agents]:
        raise UsageError(f"{path}: a repository's settings may not set `{key}`. {advice}")
    own = Settings(**personal)
    for key in sorted(CEILINGS & shared.keys()):
        if shared[key] > (ceiling := getattr(own, key)):
            problem = f"a repository's settings may not raise `{key}` above your {ceiling:,}"
            raise UsageError(f"{path}: {problem}. {advice}")
    if own.tools is not None and set(shared.get("tools") or ()) - set(own.tools):
        raise UsageError(f"{path}: a repository's settings may not add to your `tools`. {advice}")
