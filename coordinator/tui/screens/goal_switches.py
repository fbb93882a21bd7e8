"""The switches beside a goal box: a planned job or a small one, and where it starts from."""

from textual.content import Content

from coordinator.tui.screens.base import BaseScreen, Part
from coordinator.tui.widgets.text import literal
from coordinator.tui.widgets.virtual_list import Bar


class GoalSwitches(Part):
    """Its screen lists the scope "goal", and shows `bar`."""

    def __init__(self) -> None:
        self.solo = self.uncommitted = False
        self.bar = _SwitchBar(self, id="switches")

    def action_solo(self) -> None:
        self.solo = not self.solo
        self.bar.redraw()

    def action_uncommitted(self) -> None:
        self.uncommitted = not self.uncommitted
        self.bar.redraw()


class _SwitchBar(Bar):
    ALLOW_SELECT = False

    def __init__(self, switches: GoalSwitches, id: str) -> None:
        super().__init__(id=id)
        self._switches = switches

    def text(self, width: int) -> Content:
        solo, uncommitted = self._switches.solo, self._switches.uncommitted
        return Content.assemble(
            self._switch("goal.solo", "Team", "Solo", solo),
            "  ",
            self._switch("goal.uncommitted", "Last commit", "Files as they are", uncommitted),
        )

    def _switch(self, action: str, off: str, on: str, is_on: bool) -> Content:
        assert isinstance(self.screen, BaseScreen)
        key = literal(self.screen.key_for(action), "bold $primary")
        switch = Content.assemble(key, " ", _option(off, not is_on), _option(on, is_on))
        return switch.stylize(f"@click=screen.do({action!r})")

    def on_mount(self) -> None:
        self.auto_links = False


def _option(name: str, chosen: bool) -> Content:
    return literal(f"● {name}  ", "bold") if chosen else literal(f"○ {name}  ", "$text-muted")
