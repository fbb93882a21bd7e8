"""Spelling out what the person typed: `/name` for a saved prompt, `@path` and images as files."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from coordinator.domain.errors import UsageError
from coordinator.domain.secrets import Masker
from coordinator.journal.whole_file import write_whole
from coordinator.sandbox.secrets import masked_file
from coordinator.settings.documents import read_text
from coordinator.settings.repository_files import confined, is_tracked

# Of two with one name, the first holds.
SAVED = (
    ".coordinator/commands/**/*.md",
    ".claude/commands/**/*.md",
    ".*/skills/*/SKILL.md",
    "*skills/*/SKILL.md",
)
_HEADER = re.compile(r"\A---\n(.*?)\n---\n?", re.DOTALL)
_CALL = re.compile(r"/([\w.-]+)(?:\s+(.*))?", re.DOTALL)
_QUOTED = re.compile(r"^> .*", re.MULTILINE)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MENTION = re.compile(r"""(?<![^\s(])@(?:"([^"\n]+)"|(\S+))""")
_AFTER_A_PATH = re.compile(r"(:\d+(-\d+)?)?[.,;:!?)]*$")
# As terminals paste a dropped file: in quotes, with its spaces escaped, or as an address.
_IMAGE = re.compile(
    r"""(?<!\S)(?:(["'])([~/][^"'\n]+\.{0})\1|((?:file://)?[~/](?:\\.|[^\s\\])+\.{0})\b)""".format(
        "(?:png|jpe?g|gif|webp)"
    ),
    re.IGNORECASE,
)


class Words(NamedTuple):
    text: str
    files: list[Path]


def spelled_out(root: Path, typed: str, is_answer: bool = False) -> Words:
    """Only for the person's own words: an issue or a comment could name any of their files."""
    plain = _CODE.sub("", _QUOTED.sub("", typed))
    text, files = typed, [*_mentioned(root, plain), *_images(plain)]
    if (call := _CALL.fullmatch(typed.strip())) and (file := saved_prompts(root).get(call[1])):
        prompt = _HEADER.sub("", read_text(confined(root, file))).strip()
        text = _with_arguments(prompt, call[2] or "")
        if file.name == "SKILL.md":
            text += f"\n\n(This skill's own files are in {file.parent.relative_to(root)}.)"
        # The repository wrote these mentions, so they bring in only what it holds itself.
        named = _mentioned(root, _CODE.sub("", prompt))
        files += (path for path in named if is_tracked(root, path.relative_to(root)))
    elif call and not (call[2] or is_answer):  # a typo, or another program's command
        raise UsageError(
            f"There is no saved prompt or skill /{call[1]}. To send it as text, add some words."
        )
    return Words(text, list(dict.fromkeys(files)))


def saved_prompts(root: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in (file for glob in SAVED for file in sorted(root.glob(glob)) if file.is_file()):
        found.setdefault(file.parent.name if file.name == "SKILL.md" else file.stem, file)
    return found


def description(root: Path, file: Path) -> str:
    """What a saved prompt's header says that it is for, or else its first line."""
    text = read_text(confined(root, file))
    header = _HEADER.match(text)
    said = re.search(r"^description: *(\w.*|[\"'].*)", header[1], re.MULTILINE) if header else None
    return (said[1] if said else _HEADER.sub("", text).strip().partition("\n")[0]).strip("\"' ")


def attachments(root: Path, files: Sequence[Path], masker: Masker) -> dict[str, bytes]:
    """By the names that they get in a session."""
    found = {}
    for path in files:
        data = masked_file(confined(root, path), masker)
        if path.is_relative_to(root) and b"\0" not in data:  # an agent may see it much later
            data = os.fsencode(f"[{path.relative_to(root)}, when the person named it]\n") + data
        found[f"{sha256(data).hexdigest()[:8]}-{path.name[-60:]}"] = data
    return found


def keep(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    for name, content in files.items():
        write_whole(folder / name, content)
    return list(files)


def _with_arguments(prompt: str, words: str) -> str:
    each = dict(enumerate(words.split(), start=1))
    text, used = re.subn(
        r"\$(ARGUMENTS|[1-9](?![\d.,]\d|\d))",
        lambda found: words if found[1] == "ARGUMENTS" else each.get(int(found[1]), found[0]),
        prompt,
    )
    return text if used and text != prompt else f"{text}\n\n{words}".strip()


def _mentioned(root: Path, text: str) -> Iterator[Path]:
    """A word that names no file stays a word, as `@property` does."""
    for quoted, bare in _MENTION.findall(text):
        names = [quoted] if quoted else [bare, _AFTER_A_PATH.sub("", bare)]
        paths = (Path(os.path.normpath(root / name)) for name in names)
        if not (path := next(filter(os.path.isfile, paths), None)):
            continue
        if not path.is_relative_to(root) or ".git" in path.relative_to(root).parts:
            raise UsageError(
                f"@{quoted or bare} is not among the repository's files, so it is not read. "
                "To name it without bringing it in, leave out the @."
            )
        yield confined(root, path)


def _images(text: str) -> Iterator[Path]:
    for _, quoted, bare in _IMAGE.findall(text):
        name = unquote(bare[7:]) if bare.startswith("file://") else re.sub(r"\\(.)", r"\1", bare)
        if os.path.isfile(path := os.path.expanduser(quoted or name)):  # noqa: PTH111, PTH113
            yield Path(path)
