"""The same measures for real sessions."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from statistics import median

from coordinator.journal.folder import SessionFolder
from coordinator.journal.store import Journal
from coordinator.reports.tallies import Member, Tally, tally
from coordinator.routing.rates import Estimate, rate

EVERYONE: Member = ("all", "")


@dataclass(frozen=True)
class Row:
    role: str
    model: str
    patches: int
    accepted: int
    merged: int
    first_pass: Estimate | None  # of the tasks that ended, those whose first patch merged
    interventions: int
    median_review_seconds: float | None  # from the request to the person's answer
    broke_integration: int
    undone: int
    steps: int
    rate_limit_waits: int
    rate_limit_seconds: float
    tokens: int
    cost_usd: float | None
    cost_per_merged: float | None


def stats_of(folders: Iterable[SessionFolder]) -> list[Row]:
    """A row for each role and model, and then one for all."""
    totals: dict[Member, Tally] = defaultdict(Tally)
    for folder in folders:
        with closing(Journal(folder.journal)) as journal:
            tallies = tally(journal.entries())
        tallies[EVERYONE] = sum(tallies.values(), Tally())
        for member, own in tallies.items():
            # An executor answers for its own tasks; the other roles serve the whole session's.
            served = own if own.counts["patches"] else tallies[EVERYONE]
            own.counts["served"] = served.counts["merged"]
            totals[member] += own
    members = sorted(totals, key=lambda member: (member == EVERYONE, member))
    return [_row(member, totals[member]) for member in members]


def _row(member: Member, own: Tally) -> Row:
    counts, cost = own.counts, own.usage.cost_usd
    first_pass = [n < counts["first_pass"] for n in range(counts["ended"])]
    return Row(
        *member,
        patches=counts["patches"],
        accepted=counts["accepted"],
        merged=counts["merged"],
        first_pass=rate(first_pass) if first_pass else None,
        interventions=counts["interventions"],
        median_review_seconds=median(own.review_seconds) if own.review_seconds else None,
        broke_integration=counts["broke_integration"],
        undone=counts["undone"],
        steps=counts["steps"],
        rate_limit_waits=counts["rate_limit_waits"],
        rate_limit_seconds=own.rate_limit_seconds,
        tokens=own.usage.tokens,
        cost_usd=cost,
        cost_per_merged=cost / counts["served"] if cost is not None and counts["served"] else None,
    )
