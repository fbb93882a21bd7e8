"""Reading files of many JSON objects."""

import json
from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.settings.documents import Model, validated


def read_lines(model: type[Model], path: Path) -> list[Model]:
    """JSON Lines, or one JSON array."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    found = []
    for number, line in enumerate([text] if text.lstrip()[:1] == "[" else text.split("\n"), 1):
        try:
            parsed = json.loads(line.strip() or "[]")
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}, line {number}: {error}. Fix or remove it.") from None
        items = parsed if isinstance(parsed, list) else [parsed]
        found += [validated(model, item, f"{path}, line {number}") for item in items]
    return found
