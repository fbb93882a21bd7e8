"""What the policy is told, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from coordinator.domain.network import Allowlist

Action = Literal["allow", "ask", "refuse"]
BY_STRICTNESS: tuple[Action, ...] = ("allow", "ask", "refuse")


@dataclass(frozen=True)
class Confinement:
    """What the sandbox enforces. What it does not becomes a question."""

    files: bool
    network: bool
    signals: bool = True
    allowlist: Allowlist = field(default_factory=Allowlist)  # what is reached without the network


@dataclass(frozen=True)
class Verdict:
    action: Action
    reasons: tuple[str, ...]
    high_risk: bool = False
    needs_network: bool = False  # if it runs, it runs with the network


def asking(reason: str, *, high_risk: bool = False, network: bool = False) -> Verdict:
    return Verdict("ask", (reason,), high_risk, network)


def refusing(reason: str) -> Verdict:
    return Verdict("refuse", (reason,))


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    found = list(verdicts)
    action = BY_STRICTNESS[max((BY_STRICTNESS.index(each.action) for each in found), default=0)]
    reasons = (reason for each in found if each.action == action for reason in each.reasons)
    return Verdict(
        action,
        tuple(dict.fromkeys(reasons)),
        high_risk=any(each.high_risk for each in found),
        needs_network=action != "refuse" and any(each.needs_network for each in found),
    )
