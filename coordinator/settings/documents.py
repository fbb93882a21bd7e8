"""Reading the files that people write, and saying precisely what is wrong with one."""

import io
import json
import reprlib
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from coordinator.domain.errors import UsageError
from coordinator.domain.input_limits import MAX_FILE_BYTES

Model = TypeVar("Model", bound=BaseModel)


def read_bytes(path: Path) -> bytes:
    """A file's content; `-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    return data


def read_text(path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None


def read_document(path: Path) -> dict[str, Any]:
    """JSON or TOML by the name's ending, and otherwise YAML."""
    text = read_text(path)
    parsers: dict[str, Callable[[str], Any]] = {".json": _parse_json, ".toml": tomllib.loads}
    try:
        document = parsers.get(path.suffix.lower(), _parse_yaml)(text)
    except RecursionError:
        raise UsageError(f"Cannot parse {path}: it nests too deeply, or in a circle.") from None
    except ValueError as error:
        raise UsageError(f"Cannot parse {path}: {error}") from None
    if not isinstance(document, dict):
        raise UsageError(f"{path} must hold keys and values at its top level.")
    return document


def validated(model: type[Model], data: Mapping[str, Any], source: object) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UsageError(f"{source}: {explain(error, model)}") from None


def explain(error: ValidationError, model: type[BaseModel]) -> str:
    """Each mistake with its key and its likely fix."""
    lines = []
    for mistake in error.errors()[:10]:
        key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in mistake["loc"])[1:]
        if mistake["type"] == "extra_forbidden":
            likely = get_close_matches(str(mistake["loc"][-1]).lower(), list(_keys(model)), n=1)
            lines.append(f"unknown key `{key}`." + "".join(f" Did you mean `{k}`?" for k in likely))
        elif mistake["type"] == "missing":
            lines.append(f"`{key}` is missing.")
        else:
            lines.append(f"`{key}`: {mistake['msg']} (got {_shown(mistake['input'])}).")
    return "\n".join(lines)


def _shown(value: object) -> str:
    return (repr(value) if isinstance(value, str) else reprlib.repr(value))[:80]


def _keys(model: type[BaseModel]) -> Iterator[str]:
    schema = model.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        yield from part.get("properties", ())


def _mapping(pairs: Sequence[tuple[Any, Any]]) -> dict[Any, Any]:
    """A forgotten dash or brace joins two tasks, and one would silently replace the other."""
    for key, uses in Counter(str(key) for key, _ in pairs).items():
        if uses > 1:
            raise ValueError(f"`{key}` is given {uses} times in one place. Is a separator missing?")
    return {str(key): value for key, value in pairs}


def _parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_mapping)


def _parse_yaml(text: str) -> Any:
    import yaml

    @cache
    def size(node: yaml.Node) -> int:
        if isinstance(node, yaml.ScalarNode):
            return 1 + len(node.value)
        is_mapping = isinstance(node, yaml.MappingNode)
        return 1 + sum(map(size, chain.from_iterable(node.value) if is_mapping else node.value))

    class Loader(yaml.BaseLoader):
        """Every scalar stays a string, so that a task named `no` or `010` keeps its name."""

        def construct_document(self, node: yaml.Node) -> Any:
            if size(node) > MAX_FILE_BYTES:
                raise ValueError(
                    f"with its aliases written out, it is past the limit of {MAX_FILE_BYTES:,} "
                    "characters. Use fewer aliases inside aliases."
                )
            return super().construct_document(node)

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            return {
                key: value
                for key, value in _mapping(self.construct_pairs(node, deep)).items()
                if value not in ("", "null", "~") or key in ("summary", "description")
            }

    try:
        return yaml.load(text, Loader)
    except yaml.YAMLError as error:
        raise ValueError(error) from None
