"""The same measures for real sessions."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from statistics import median

from coordinator.evals.held import History
from coordinator.journal.folder import SessionFolder
from coordinator.journal.store import Journal
from coordinator.reports.tallies import Member, Tally, tally
from coordinator.routing.rates import Estimate, rate
from coordinator.workspace.git.repository import Repository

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
    cost_per_accepted: float | None
    median_call_seconds: float | None
    landed: int  # these three are read from the branch that is checked out
    reverted: int
    changed_by_hand: int


def stats_of(folders: Iterable[SessionFolder], repository: Repository) -> list[Row]:
    """A row for each role and model, and then one for all."""
    totals: dict[Member, Tally] = defaultdict(Tally)
    sessions, since = {}, time.time()
    for folder in folders:
        with closing(Journal(folder.journal)) as journal:
            sessions[folder.id] = tally(journal.entries())
            since = min(since, next(iter(journal.entries())).at)
    history = History(repository, since)
    for session, tallies in sessions.items():
        for own in tallies.values():
            for patch in {patch.task: patch for patch in own.merged}.values():
                own.counts += history.outcome(session, patch)
        tallies[EVERYONE] = sum(tallies.values(), Tally())
        for member, own in tallies.items():
            # An executor answers for its own tasks; the other roles serve the whole session's.
            served = own if own.counts["patches"] else tallies[EVERYONE]
            own.counts["served"] = served.counts["merged"]
            own.counts["served_patches"] = served.counts["accepted"]
            totals[member] += own
    members = sorted(totals, key=lambda member: (member == EVERYONE, member))
    return [_row(member, totals[member]) for member in members]


def _row(member: Member, own: Tally) -> Row:
    counts, cost = own.counts, own.usage.cost_usd
    first_pass = [n < counts["first_pass"] for n in range(counts["ended"])]

    def cost_per(name: str) -> float | None:
        return cost / counts[name] if cost is not None and counts[name] else None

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
        cost_per_merged=cost_per("served"),
        cost_per_accepted=cost_per("served_patches"),
        median_call_seconds=median(own.call_seconds) if own.call_seconds else None,
        landed=counts["landed"],
        reverted=counts["reverted"],
        changed_by_hand=counts["changed_by_hand"],
    )
