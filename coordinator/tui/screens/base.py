"""What every screen is built on: its keys, footer and help come from the table of actions."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from coordinator.tui.actions import Action
from coordinator.tui.keymap import actions_in, shown
from coordinator.tui.widgets.text import literal, spread
from coordinator.tui.widgets.virtual_list import Bar

if TYPE_CHECKING:
    from coordinator.tui.app import CoordinatorApp

Result = TypeVar("Result")


class BaseScreen(Screen[Result]):
    """Runs `action_NAME` for each row of its scopes. Those of "app" are the app's own."""

    SCOPES: ClassVar[tuple[str, ...]] = ("app",)
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]

    handlers: Mapping[str, DOMNode] = {}  # by scope, where a widget runs the actions instead

    if TYPE_CHECKING:

        @property
        def app(self) -> CoordinatorApp: ...  # type: ignore[override]

    def __init_subclass__(cls, **options: Any) -> None:
        cls.BINDINGS = [
            Binding(action.keys, f"do({action.id!r})", id=action.id, priority=action.priority)
            for action in actions_in(cls.SCOPES)
        ]
        super().__init_subclass__(**options)

    @property
    def actions(self) -> list[Action]:
        return actions_in(self.SCOPES, self.app.settings.keys)

    def key_for(self, id: str) -> str:
        """For hints, which must follow a remapped key."""
        actions = actions_in([id.partition(".")[0]], self.app.settings.keys)
        return next(shown(action.keys) for action in actions if action.id == id)

    def why_not(self, name: str) -> str | None:
        """Why an action cannot run now. Its key then says so, unless the reason is ""."""
        return None

    def label(self, action: Action) -> str:
        return action.label

    async def action_do(self, id: str) -> None:
        scope, _, name = id.partition(".")
        if not self.is_active:  # a key typed ahead, whose screen has closed since
            return
        if (reason := self.why_not(name)) is None:
            await self.app.run_action(name, {"app": self.app, **self.handlers}.get(scope, self))
        elif reason:
            self.notify(reason, severity="warning")


class Dialog(BaseScreen[Result], ModalScreen[Result]):
    """Floats over a page. Put its content in a container of the class "dialog"."""

    SCOPES: ClassVar[tuple[str, ...]] = ("dialog",)

    def action_close(self) -> None:
        self.dismiss()


class KeyBar(Bar):
    """The footer: as many of the possible actions as fit. `refresh_bindings` redraws it."""

    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def text(self, width: int) -> Content:
        page = self.screen
        assert isinstance(page, BaseScreen)
        usable = [a for a in page.actions if a.footer and page.why_not(a.name) is None]
        right = Content("  ").join(_hint(page, a) for a in usable if a.scope == "app")
        left = Content()
        for hint in (_hint(page, a) + "  " for a in usable if a.scope != "app"):
            if left.cell_length + hint.cell_length + right.cell_length <= width:
                left += hint
        return spread(left.rstrip(), right, width)


def _hint(page: BaseScreen[Any], action: Action) -> Content:
    keys = action.key_names
    if page.focused:  # a text field takes `q` as a letter, which leaves ctrl+q
        keys.sort(key=partial(_is_typed, page.focused))
    hint = literal(shown(keys[0]), "bold $primary") + " " + page.label(action)
    return hint.stylize(f"@click=screen.do({action.id!r})")


def _is_typed(field: Widget, key: str) -> bool:
    return len(key) == 1 and field.check_consume_key(key, key)
