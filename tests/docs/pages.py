"""Reading the manual's Markdown."""

from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]


def nodes(page: Path, *types: str) -> list[SyntaxTreeNode]:
    tokens = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [node for node in SyntaxTreeNode(tokens).walk() if node.type in types]


def text_of(node: SyntaxTreeNode) -> str:
    return "".join(part.content for part in node.walk() if part.type in ("text", "code_inline"))


def code_in(node: SyntaxTreeNode) -> list[str]:
    return [part.content for part in node.walk() if part.type == "code_inline"]


def rows(page: Path, first_column: str) -> Iterator[dict[str, SyntaxTreeNode]]:
    """Each row's cells by column, from the tables that begin with this column."""
    for table in nodes(page, "table"):
        head, *body = (row.children for row in table.walk() if row.type == "tr")
        columns = [text_of(cell) for cell in head]
        if columns[0] == first_column:
            yield from (dict(zip(columns, cells, strict=True)) for cells in body)


def examples(page: Path, language: str) -> list[str]:
    return [node.content for node in nodes(page, "fence") if node.info == language]
