"""Reading a call's arguments as the model meant them, where that is plain."""

import json
from contextlib import suppress
from typing import Any

# What other agents' tools call the same argument.
SYNONYMS = {
    "path": ("file_path", "filepath", "file", "filename", "directory", "dir"),
    "old": ("old_string", "old_str", "old_text"),
    "new": ("new_string", "new_str", "new_text"),
    "all": ("replace_all",),
    "content": ("contents", "file_text"),
    "command": ("cmd",),
    "pattern": ("regex",),
    "background": ("run_in_background",),
}


def as_meant(value: Any, schema: dict[str, Any]) -> Any:
    """Whatever still does not fit the schema is left for validation to name."""
    kind = schema.get("type")
    if kind in ("array", "object") and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = decoded if isinstance(decoded := json.loads(value), list | dict) else value
    if kind == "array" and isinstance(value, str | dict):
        is_broken_json = isinstance(value, str) and value.lstrip().startswith(("[", "{"))
        value = value if is_broken_json else [value] if value else []
    if kind == "array" and isinstance(value, list):
        return [as_meant(item, schema.get("items") or {}) for item in value]
    if kind == "object" and isinstance(value, dict) and "properties" in schema:
        return _fields(value, schema["properties"], schema.get("required", ()))
    return value


def _fields(given: dict[str, Any], known: dict[str, Any], required: list[str]) -> dict[str, Any]:
    absent = known.keys() - given.keys()
    names = {
        other: name for name in absent for other in SYNONYMS.get(name, ()) if other not in known
    }
    renamed = {names.get(name, name): value for name, value in given.items()}
    return {
        name: as_meant(value, known[name]) if isinstance(known.get(name), dict) else value
        for name, value in renamed.items()
        if value is not None or name in required
    }
