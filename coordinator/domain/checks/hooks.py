"""Commit hooks as checks: which run, and what their results mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coordinator.domain.checks.broken_environment import diagnose
from coordinator.domain.checks.results import CheckResult

PRE_COMMIT, COMMIT_MSG = HOOKS = ("pre-commit", "commit-msg")
REWORD = (
    "The commit-msg hook refused the commit message. Its subject is the task's title and its body "
    "is your summary. Submit again with a `commit_subject` or a summary that the hook accepts; "
    "the files may stay as they are."
)


@dataclass(frozen=True)
class HookRun:
    """The commit that the hooks are to believe is being made."""

    parent: str
    message: str
    names: tuple[str, ...]


def title_of(hook: str) -> str:
    """What stands for a hook's command in its result."""
    return f"{hook} hook"


def refusal(results: Iterable[CheckResult], hook: str) -> CheckResult | None:
    own = (r for r in results if r.origin == "hook" and r.command == title_of(hook))
    return next((result for result in own if result.exit_code or result.timed_out), None)


def failing_without_a_patch(results: Sequence[CheckResult]) -> list[CheckResult]:
    """A hook that only dislikes the last commit's message is sound."""
    refusals = ((hook, refusal(results, hook)) for hook in HOOKS)
    return [no for hook, no in refusals if no and (hook == PRE_COMMIT or diagnose([no]))]
