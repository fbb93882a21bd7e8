"""`eval pool`: gathering its inputs, and showing its advice."""

import asyncio
import re
from contextlib import AsyncExitStack
from itertools import groupby
from pathlib import Path

from coordinator.agents.prompts import Prompts
from coordinator.cli.options import show
from coordinator.cli.output.eval_tables import NONE, show_table
from coordinator.domain.errors import UsageError
from coordinator.domain.text import cost
from coordinator.domain.usage import Usage
from coordinator.engine.wiring import live_gateway
from coordinator.evals.conditions import Conditions
from coordinator.evals.pools.advice import Advice, Row, advise
from coordinator.evals.pools.advisor import Advisor
from coordinator.evals.pools.field import field_of
from coordinator.evals.records import read_run


def advice_on(
    runs: list[Path],
    conditions: Conditions,
    model: str | None,
    sizes: list[str],
    top: int,
    seed: int,
    worth: float | None,
) -> tuple[Advice, Usage]:
    field = field_of({str(path): read_run(path) for path in runs}, dict(map(_size, sizes)), seed)

    async def main() -> tuple[Advice, Usage]:
        if not model:
            return await advise(field, None, top, seed, worth), Usage()
        async with AsyncExitStack() as stack:
            gateway = live_gateway(conditions.settings, stack)
            advisor = Advisor(gateway, model, Prompts(conditions.root))
            return await advise(field, advisor, top, seed, worth), advisor.usage

    return asyncio.run(main())


def show_advice(advice: Advice, usage: Usage) -> None:
    # Numbers stand for the models, whose names would not fit.
    names = sorted({model for row in advice.rows for model in row.models})
    show(f"Picked on {advice.known_cases} cases, scored on {advice.held_out_cases} others.")
    show("\n".join(f"  {number} {name}" for number, name in enumerate(names, 1)))
    show(f"The best single model, {advice.best_single}, solves {advice.best_single_rate:.0%}.")
    for size, rows in groupby(advice.rows, key=lambda row: row.size):
        show_table(
            [
                f"Pools of {size}",
                "Models",
                "Best",
                "Oracle",
                "Route",
                "Vote",
                "Judge",
                "Gain",
                "Cost",
            ],
            (_cells(row, names) for row in rows),
            words=2,
        )
    show("Best: the best member. Oracle: any member. Gain: the best of the three ways, less Best.")
    show("Cost: of running every member on one case, as voting and judging do.")
    for gap in advice.not_measured:
        show(f"{NONE} Not measured, {gap}")
    for warning in advice.warnings:
        show(f"! {warning}")
    if usage.tokens:
        show(f"The advisor used {usage.tokens:,} tokens ({cost(usage)}).")
    show(f"{'✓' if advice.proven else '!'} {advice.verdict}")


def _cells(row: Row, names: list[str]) -> list[str]:
    shares = (row.best_member, row.oracle, row.routing, row.voting, row.judging)
    return [
        row.strategy,
        " ".join(str(names.index(model) + 1) for model in row.models),
        *(NONE if share is None else f"{share:.0%}" for share in shares),
        NONE if row.gain is None else f"{round(100 * row.gain):+}",
        NONE if row.cost_usd is None else f"${row.cost_usd:.3f}",
    ]


def _size(text: str) -> tuple[str, float]:
    if not (found := re.fullmatch(r"(.+)=(\d+(?:\.\d+)?)", text)):
        raise UsageError(f"--size takes MODEL=N, such as ollama/qwen3=32; not {text!r}.")
    return found[1], float(found[2])
