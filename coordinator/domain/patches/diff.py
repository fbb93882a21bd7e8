"""A git diff as files, hunks and numbered lines."""

import codecs
import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, cast

from unidiff import patch

Kind = Literal[" ", "+", "-"]
Status = Literal["added", "modified", "deleted", "renamed"]

_FIELD = re.compile(
    r"^(old mode|new mode|new file mode|deleted file mode|rename from|rename to|index|Binary) (.*)",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Line:
    kind: Kind
    old: int | None
    new: int | None
    text: str  # without the newline; the carriage return of a CRLF line stays
    newline: bool = True  # False on the last line of a file that ends without one


@dataclass(frozen=True, slots=True)
class Hunk:
    header: str
    lines: tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    old_path: str  # the same as `path` unless renamed
    status: Status
    binary: bool = False
    old_mode: str | None = None
    new_mode: str | None = None
    blob: str | None = None  # None: deleted, or its content is unchanged
    hunks: tuple[Hunk, ...] = ()

    def lines(self, kind: Kind) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk.lines if line.kind == kind]

    @property
    def added(self) -> int:
        return len(self.lines("+"))

    @property
    def removed(self) -> int:
        return len(self.lines("-"))


def fingerprint(text: str) -> Hashable:
    """The same for diffs that make the same changes, but for blank lines and trailing space."""

    def lines(file: FileDiff, kind: Kind) -> tuple[str, ...]:
        return tuple(line.text.rstrip() for line in file.lines(kind) if line.text.strip())

    return tuple(
        (file.path, file.status, file.binary and file.blob, lines(file, "-"), lines(file, "+"))
        for file in parse_diff(text)
    )


def parse_diff(text: str) -> list[FileDiff]:
    """Read `git diff -M --src-prefix=a/ --dst-prefix=b/`.

    As in git, a file that becomes a link appears twice: deleted, then added.
    """
    return [_file(section) for section in re.split(r"(?m)^diff --git ", text)[1:]]


def _file(section: str) -> FileDiff:
    # unidiff reads the hunks only: it misreads quoted paths and those that hold " b/".
    head, marker, body = section.partition("\n@@ ")
    fields = dict(_FIELD.findall(head))
    blobs, _, mode = fields.get("index", "").partition(" ")
    blob = blobs.partition("..")[2]
    old_path, path = _paths(head.partition("\n")[0], fields)
    return FileDiff(
        path=path,
        old_path=old_path,
        status=_status(fields),
        binary="Binary" in fields,
        old_mode=fields.get("old mode") or fields.get("deleted file mode") or mode or None,
        new_mode=fields.get("new mode") or fields.get("new file mode") or mode or None,
        blob=blob if blob.strip("0") else None,
        hunks=_hunks(marker + body) if marker else (),
    )


def _status(fields: dict[str, str]) -> Status:
    if "new file mode" in fields:
        return "added"
    if "deleted file mode" in fields:
        return "deleted"
    return "renamed" if "rename to" in fields else "modified"


def _paths(names: str, fields: dict[str, str]) -> tuple[str, str]:
    if "rename to" in fields:
        return _unquote(fields["rename from"]), _unquote(fields["rename to"])
    path = _unquote(names[: len(names) // 2]).removeprefix("a/")  # the same name, twice
    return path, path


def _unquote(name: str) -> str:
    if not name.startswith('"'):
        return name
    escaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return escaped.encode("latin-1").decode(errors="replace")


def _hunks(body: str) -> tuple[Hunk, ...]:
    headers = re.findall(r"(?m)^@@ .*", body)
    hunks = patch.PatchSet(f"--- a\n+++ b{body}")[0]
    return tuple(Hunk(header, _lines(hunk)) for header, hunk in zip(headers, hunks, strict=True))


def _lines(hunk: patch.Hunk) -> tuple[Line, ...]:
    following = [line.line_type for line in hunk[1:]] + [""]
    return tuple(
        Line(
            cast(Kind, line.line_type),
            line.source_line_no,
            line.target_line_no,
            line.value.removesuffix("\n"),
            newline=after != "\\",
        )
        for line, after in zip(hunk, following, strict=True)
        if line.line_type in {" ", "+", "-"}
    )
