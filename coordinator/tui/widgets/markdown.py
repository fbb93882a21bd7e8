"""Markdown from a model, with nothing in it that hides text or can be clicked.

Rich draws it, because Textual's own widget takes seconds for a table of 200 tasks.
"""

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.theme import Theme
from textual.widget import Widget

from coordinator.domain.text import visible

AS_TEXT = ["link", "image", "reference", "autolink", "entity"]


class _Heading(markdown.Heading):
    LEVEL_ALIGN = dict.fromkeys(markdown.Heading.LEVEL_ALIGN, "left")


class Markdown(Widget):
    DEFAULT_CSS = "Markdown { height: auto; padding: 1; }"

    def __init__(self, text: str) -> None:
        super().__init__()
        parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(AS_TEXT)
        self._tokens = parser.parse(visible(text))

    def render(self) -> "_Document":
        document = _Document(
            "", code_theme=f"ansi_{'dark' if self.app.current_theme.dark else 'light'}"
        )
        document.parsed, document.colours = self._tokens, self.app.theme_variables
        return document


class _Document(markdown.Markdown):
    elements = markdown.Markdown.elements | {"heading_open": _Heading}
    colours: dict[str, str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        muted, heading = self.colours["text-muted"], f"bold {self.colours['secondary']}"
        styles = {
            "h1": "bold",
            **dict.fromkeys(("h2", "h3", "h4"), heading),
            **dict.fromkeys(("item.bullet", "item.number", "block_quote", "table.header"), muted),
            "table.border": self.colours["text-disabled"],
            "code": self.colours["primary"],
            "code_block": "none",
        }
        with console.use_theme(Theme({f"markdown.{name}": s for name, s in styles.items()})):
            return list(super().__rich_console__(console, options))
