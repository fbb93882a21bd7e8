"""Success against cost, drawn in text."""

from collections.abc import Sequence

import plotille  # type: ignore[import-untyped]

from coordinator.evals.records import CaseRecord
from coordinator.routing.router import total_cost

BLANK = "\N{BRAILLE PATTERN BLANK}"


def success_against_cost(a: Sequence[CaseRecord], b: Sequence[CaseRecord], width: int) -> str:
    """For each cost, the share of cases that were solved for no more than that."""
    priced = None not in (total_cost(a), total_cost(b))

    def spent(record: CaseRecord) -> float:
        return (record.cost or 0) if priced else record.usage.tokens

    most = max(map(spent, [*a, *b])) or 1
    figure = plotille.Figure()
    figure.width, figure.height = max(20, width // 10 * 10), 11
    figure.with_colors = figure.origin = False
    figure.x_label, figure.y_label = "$ a case" if priced else "tokens", "solved"
    figure.x_ticks_fkt = lambda x, _: f"{x:.3g}" if priced else f"{x:,.0f}"
    figure.y_ticks_fkt = lambda y, _: f"{y:.0%}" if y < 1.05 else ""
    for name, run, end in (("A", a, 1.08), ("B", b, 1.14)):  # apart, in case they end level
        costs = sorted(spent(record) for record in run if record.solved)
        xs = [0, *(cost for cost in costs for _ in range(2)), most * end]
        ys = [solved / len(run) for solved in range(len(costs) + 1) for _ in range(2)]
        figure.plot(xs, ys)
        figure.text(xs[-1:], ys[-1:], [name])
    figure.set_x_limits(0, most * 1.2)
    figure.set_y_limits(0, 1.1)  # a row is a tenth, and 100% needs one of its own
    return "\n".join(line.replace(BLANK, " ").rstrip() for line in figure.show().splitlines())
