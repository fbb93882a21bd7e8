"""docs/troubleshooting.md quotes only messages that the product has."""

import ast

from tests.docs.pages import DOCS, ROOT, rows, text_of


def strings_in(file):
    """With … for each value that an f-string fills in, as the page writes it."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "…" for p in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_every_message_is_in_the_source():
    files = (ROOT / "coordinator").rglob("*.py")
    source = "\n".join(text for file in files for text in strings_in(file))
    messages = [text_of(row["Message"]) for row in rows(DOCS / "troubleshooting.md", "Message")]
    assert messages
    assert [message for message in messages if message not in source] == []
