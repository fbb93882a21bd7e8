"""The switch beside a goal box, between a planned job and a small one."""

from textual.content import Content

from coordinator.tui.screens.base import BaseScreen, Part
from coordinator.tui.widgets.text import literal
from coordinator.tui.widgets.virtual_list import Bar


class SoloSwitch(Part):
    """Its screen lists the scope "goal", and shows `bar`."""

    def __init__(self) -> None:
        self.on = False
        self.bar = _SwitchBar(self, id="solo")

    def action_solo(self) -> None:
        self.on = not self.on
        self.bar.redraw()


class _SwitchBar(Bar):
    ALLOW_SELECT = False

    def __init__(self, switch: SoloSwitch, id: str) -> None:
        super().__init__(id=id)
        self._switch = switch

    def on_click(self) -> None:
        self._switch.action_solo()

    def text(self, width: int) -> Content:
        assert isinstance(self.screen, BaseScreen)
        solo = self._switch.on
        effect = "one executor starts at once" if solo else "you see a plan before any work"
        return Content.assemble(
            literal(self.screen.key_for("goal.solo"), "bold $primary"),
            " ",
            _option("Team", chosen=not solo),
            _option("Solo", chosen=solo),
            literal(effect, "$text-muted"),
        )


def _option(name: str, chosen: bool) -> Content:
    return literal(f"● {name}  ", "bold") if chosen else literal(f"○ {name}  ", "$text-muted")
