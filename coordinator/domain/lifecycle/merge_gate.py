"""What a patch needs before it may merge."""

from coordinator.domain.session.state import Candidate, TaskState


def reviewers_for(work: Candidate) -> list[str]:
    return ["reviewer", "security"] if work.patches[-1].risk.tier == "high" else ["reviewer"]


def may_merge(task: TaskState, commit: str) -> bool:
    """Nothing merges without evidence, review and approval of that very commit."""
    patch = task.work.patch
    if not (patch and patch.commit == commit and task.work.stage == "merge"):
        return False
    reviews = [patch.reviews.get(role) for role in reviewers_for(task.work)]
    reviewed = all(review and review.verdict == "approve" for review in reviews)
    passed = patch.evidence is not None and patch.evidence.passed
    return task.under_way and not task.paused and passed and reviewed and bool(patch.approved)
