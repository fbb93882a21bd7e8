"""Diffs made by real git."""

from coordinator.domain.patches.diff import FileDiff, parse_diff
from tests.support.repo import Repo

_OPTIONS = ("--no-color", "--no-ext-diff", "-M", "--src-prefix=a/", "--dst-prefix=b/")


def last_commit(repo: Repo) -> list[FileDiff]:
    return parse_diff(repo.git("-c", "core.quotePath=false", "diff", *_OPTIONS, "@~", "@") + "\n")
