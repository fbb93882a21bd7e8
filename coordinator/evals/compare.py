"""What a run amounts to, and how two runs differ on the cases that both have."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from coordinator.domain.errors import UsageError
from coordinator.domain.text import counted, listing
from coordinator.evals.conditions import FAIRNESS, TEAM
from coordinator.evals.records import CaseRecord, Run, total_usage
from coordinator.routing.rates import Estimate, change, p_value, rate
from coordinator.routing.router import total_cost


@dataclass(frozen=True)
class Summary:
    label: str
    cases: int
    outcomes: dict[str, int]
    solved_by_risk: dict[str, tuple[int, int]]  # so many of so many
    completion: Estimate
    first_pass: Estimate | None  # None, here and below: another harness's records do not say
    cost_usd: float | None
    # All that was spent, on failures too, for each solved case.
    cost_per_solved: float | None
    tokens_per_solved: float | None
    median_seconds: float | None
    median_steps: float | None
    tool_errors: int | None
    guard_trips: int | None
    best_possible: int | None  # cases that any candidate solved; None where none competed


@dataclass(frozen=True)
class Comparison:
    a: Summary
    b: Summary
    completion: Estimate  # B less A, as is the next
    first_pass: Estimate | None
    p_value: float
    regressions: list[str]
    improvements: list[str]
    warnings: list[str]
    changed: list[str]  # what the comparison is of


def summarise(records: Sequence[CaseRecord]) -> Summary:
    usage, solved = total_usage(records), [record for record in records if record.solved]
    risks, solved_risks = (Counter(r.risk for r in some) for some in (records, solved))
    cost, competed = total_cost(records), any(record.other_candidates for record in records)
    own = _are_own(records)
    return Summary(
        label=records[0].label,
        cases=len(records),
        outcomes=dict(Counter(record.outcome for record in records)),
        solved_by_risk={risk: (solved_risks[risk], count) for risk, count in risks.items()},
        completion=rate([record.solved for record in records]),
        first_pass=rate([record.first_pass for record in records]) if own else None,
        cost_usd=cost,
        cost_per_solved=cost / len(solved) if solved and cost is not None else None,
        tokens_per_solved=usage.tokens / len(solved) if solved and usage.tokens else None,
        median_seconds=median(record.seconds for record in records) if own else None,
        median_steps=median(record.steps for record in records) if own else None,
        tool_errors=sum(record.tool_errors for record in records) if own else None,
        guard_trips=sum(record.guard_trips for record in records) if own else None,
        best_possible=sum(r.solved or r.others_solved > 0 for r in records) if competed else None,
    )


def _are_own(records: Sequence[CaseRecord]) -> bool:
    return not any(record.imported for record in records)


def paired(a: Run, b: Run) -> tuple[list[CaseRecord], list[CaseRecord]]:
    if not (shared := sorted(a.keys() & b.keys())):
        raise UsageError("The two runs have no case in common. Run both on the same suite.")
    return [a[id] for id in shared], [b[id] for id in shared]


def compare(a: Run, b: Run) -> Comparison:
    old, new = paired(a, b)
    before, after = ([record.solved for record in run] for run in (old, new))
    first_passes = ([record.first_pass for record in run] for run in (old, new))
    return Comparison(
        a=summarise(old),
        b=summarise(new),
        completion=change(before, after),
        first_pass=change(*first_passes) if _are_own([*old, *new]) else None,
        p_value=p_value(before, after),
        regressions=[r.case for r in old if r.solved and not b[r.case].solved],
        improvements=[r.case for r in new if r.solved and not a[r.case].solved],
        warnings=[*differences(a, b), *doubts("A", old), *doubts("B", new)],
        changed=list(what_changed(old, new)),
    )


def what_changed(old: Sequence[CaseRecord], new: Sequence[CaseRecord]) -> Iterator[str]:
    """How the two teams differ. A role that only one of them used is left out."""
    a, b = _team(old), _team(new)
    if all(team.get("model") == team["executors' model"] for team in (a, b)):
        del a["executors' model"]
    yield from (f"{key}: {a[key]} against {b[key]}" for key in a if a[key] != b.get(key, a[key]))


def _team(records: Sequence[CaseRecord]) -> dict[str, object]:
    team: dict[str, object] = {}
    for record in records:
        team |= {"solo": record.solo, "executors' model": record.model}
        team |= {"harness": "another" if record.imported else "coordinator"}
        keys = (key for key in (*TEAM, "candidates") if key in record.settings)
        team |= {key: record.settings[key] for key in keys}
        team |= {f"{role}'s prompt": version for role, version in record.prompt_versions.items()}
        team |= {f"{role}'s role": version for role, version in record.role_versions.items()}
    return team


def differences(a: Run, b: Run) -> Iterator[str]:
    """What makes a comparison unfair."""
    if alone := sorted(a.keys() ^ b.keys()):
        yield f"The runs differ in suite. Only one has these, which are left out: {listing(alone)}."
    pairs = list(zip(*paired(a, b), strict=True))
    if edited := [old.case for old, new in pairs if old.case_version != new.case_version]:
        yield f"The runs differ in suite. These cases were edited in between: {listing(edited)}."
    if not _are_own([*a.values(), *b.values()]):
        yield "An imported run has no budget, tools or retries on record, so they may differ."
        return
    for topic, keys in FAIRNESS.items():
        for key in keys:
            values = [(old.settings.get(key), new.settings.get(key)) for old, new in pairs]
            if unequal := [pair for pair in values if pair[0] != pair[1]]:
                shown = " against ".join("all" if v is None else str(v) for v in unequal[0])
                yield f"The runs differ in {topic}: `{key}` is {shown}."


def doubts(name: str, records: Sequence[CaseRecord]) -> Iterator[str]:
    if cut_short := sum(record.cut_short for record in records):
        yield (
            f"{name} has {counted(cut_short, 'case')} cut short by an error or an interruption. "
            "Such a case counts as unsolved, but says nothing of the model."
        )
    if any(record.sandbox == "none" for record in records):
        yield f"{name} ran with no sandbox, so its agents could have read the hidden tests."
