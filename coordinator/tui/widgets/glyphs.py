"""The glyphs of statuses, and short forms of what was spent."""

from typing import NamedTuple

from coordinator.domain.usage import Usage


class Glyph(NamedTuple):
    char: str
    style: str


IDLE, BUSY = Glyph("○", "$text-muted"), Glyph("●", "$primary")


DONE, FAILED = Glyph("✓", "$success"), Glyph("✗", "$error")


ASKING, PAUSED, GONE = Glyph("◆", "$warning"), Glyph("‖", "$accent"), Glyph("⊘", "$text-muted")


def spent(usage: Usage | None) -> str:
    """Dollars, or tokens where a price is unknown."""
    if not (usage and usage.tokens):
        return ""
    return tokens(usage.tokens) if usage.cost_usd is None else f"${usage.cost_usd:.2f}"


def tokens(number: int) -> str:
    if number >= 999_500:
        return f"{round(number / 1e6, 1):g}M"
    return f"{number / 1e3:.0f}k" if number >= 1000 else str(number)
