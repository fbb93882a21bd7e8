"""Git: an agent reads the repository, and only the coordinator changes it."""

from collections.abc import Iterator

from coordinator.domain.command_policy.shell import UNKNOWN, Command, shown
from coordinator.domain.command_policy.verdict import Verdict, asking, refusing
from coordinator.domain.command_policy.wrappers import after_options

READS = """status diff log show grep blame annotate ls-files ls-tree cat-file rev-parse rev-list
    describe shortlog show-ref for-each-ref merge-base name-rev diff-tree diff-files diff-index
    check-ignore check-attr count-objects range-diff show-branch cherry version"""
ADVICE = {
    "add commit stage update-index": (
        "The coordinator commits for you: leave your changes in the worktree and submit."
    ),
    "checkout restore reset revert": (
        "Restore a file with `git show HEAD:path > path`, and delete one with `rm`."
    ),
    "rm mv": "Use plain `rm` or `mv`: the coordinator commits for you.",
    "stash": "Copy the file to $TMPDIR, or read its old text with `git show HEAD:path`.",
    "config": "Set a value for one command with `git -c name=value`.",
    "merge rebase cherry-pick am pull": (
        "The coordinator brings your worktree up to date. To settle a conflict, edit the files."
    ),
    """branch switch tag worktree remote notes replace update-ref symbolic-ref reflog gc prune
    repack pack-refs maintenance filter-branch filter-repo bisect sparse-checkout read-tree
    submodule fetch""": (
        "Stay in this worktree, and read other commits with `git log` and `git show REV:path`."
    ),
}
# These change nothing when they are given no operand, or one of these words.
LISTINGS = {
    "branch": "-l --list --contains --merged --no-merged --points-at",
    "tag": "-l --list --contains --merged --no-merged --points-at",
    "remote": "get-url",
    "submodule": "status summary",
    "notes": "list show",
    "reflog": "show HEAD",
}
# These only with one of these words.
QUERIES = {
    "stash": "list show",
    "worktree": "list",
    "sparse-checkout": "list",
    "config": "get list -l --list --get --get-all --get-regexp",
}
GLOBAL_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"


def subcommand(git: Command) -> Command:
    return Command(after_options(git.arguments, GLOBAL_OPTIONS))


def global_options(git: Command) -> tuple[str, ...]:
    return git.arguments[: len(git.arguments) - len(subcommand(git).words)]


def only_reads(action: Command) -> bool:
    name = action.program
    if name in READS.split() or not name:
        return True
    marks = (LISTINGS | QUERIES).get(name, "").split()
    given = [*action.operands[:1], *(word for word in action.arguments if word.startswith("-"))]
    if any(word in marks for word in given):
        return True
    if name in ("config", "symbolic-ref") and len(action.operands) == 1:
        changes = action.has("--unset", "--unset-all", "--remove-section", "-d", "--delete")
        return not changes and action.operands != ("edit",)
    changes = action.has("-u", "--set-upstream-to", "--unset-upstream", "--edit-description")
    return name in LISTINGS and not action.operands and not changes


def judge_git(git: Command, *, in_scratch: bool) -> Iterator[Verdict]:
    action = subcommand(git)
    name = action.program
    if UNKNOWN in name or any(option.startswith("alias.") for option in global_options(git)):
        yield asking(f"What `git {shown(name)}` does is known only when it runs.")
    elif name in ("push", "send-email", "send-pack") or action.words[:2] == ("lfs", "push"):
        yield asking(
            f"`git {name}` sends commits to another machine.", high_risk=True, network=True
        )
    elif _downloads(action, in_scratch):
        yield asking(f"`git {name}` uses the network.", network=True)
    elif not in_scratch and not only_reads(action):
        for names, advice in ADVICE.items():
            if name in names.split():
                yield refusing(f"`git {name}` changes git state that all tasks share. {advice}")


def _downloads(action: Command, in_scratch: bool) -> bool:
    if action.program == "clone":
        return any(":" in word for word in action.operands)
    return action.program == "ls-remote" or (in_scratch and action.program in ("fetch", "pull"))
