"""GitHub, through `gh`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from coordinator.domain.feedback import Feedback, Remark, failed_check, review_comment
from coordinator.workspace.forges.base import Draft, Forge
from coordinator.workspace.forges.remotes import Remotes

QUERY = """
query($owner: String!, $name: String!, $number: Int!, $threads: String, $checks: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    state
    latestOpinionatedReviews(first: 100) { nodes { id state body author { login } } }
    reviewThreads(first: 100, after: $threads) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved path line originalLine
              comments(last: 50) { nodes { id body author { login } } } }
    }
    commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 100, after: $checks) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ... on CheckRun { id databaseId name conclusion summary checkSuite { app { slug } } }
        ... on StatusContext { id name: context conclusion: state summary: description }
      }
    } } } } }
  } }
}"""
FAILED = ("FAILURE", "TIMED_OUT", "STARTUP_FAILURE", "ERROR")
Node = dict[str, Any]


class GitHub(Forge):
    program = "gh"

    def issue(self, remotes: Remotes | None, number: int) -> tuple[str, str]:
        issue = self.json("issue", "view", "--json=title,body", "--", str(number))
        return issue["title"], issue["body"]

    def open_for(self, remotes: Remotes, branch: str) -> str | None:
        fields = "url,isCrossRepository" + (",headRepositoryOwner" if remotes.is_fork else "")
        for pull in self.json("pr", "list", "--head", branch, "--state", "open", "--json", fields):
            # A stranger's fork may have a branch of the same name.
            owner = (pull.get("headRepositoryOwner") or {}).get("login", "").lower()
            if owner == _owner(remotes) if remotes.is_fork else not pull["isCrossRepository"]:
                return str(pull["url"])
        return None

    def create_command(self, remotes: Remotes, draft: Draft) -> list[str]:
        head = f"{_owner(remotes)}:{draft.branch}" if remotes.is_fork else draft.branch
        create = ["gh", "pr", "create", "--head", head, "--base", draft.into]
        return [*create, "--title", draft.title, "--body-file", str(draft.body_file)]

    def url_in(self, output: str) -> str:
        return output.rpartition("\n")[2]

    def feedback(self, url: str, with_logs: bool) -> Feedback:
        address = urlsplit(url)
        owner, name, _, number = address.path.strip("/").split("/")[-4:]
        api = ("api", "--hostname", address.netloc)
        variables = ("-f", f"owner={owner}", "-f", f"name={name}", "-F", f"number={number}")
        pages = list(self._pages(*api, "graphql", "-f", f"query={QUERY}", *variables))
        remarks = []
        for check in (check for page in pages for check in _checks(page).get("nodes", ())):
            if check["conclusion"] in FAILED:
                log = check["summary"] or ""
                app = check.get("checkSuite", {}).get("app") or {}
                if with_logs and app.get("slug") == "github-actions":
                    job = f"repos/{owner}/{name}/actions/jobs/{check['databaseId']}"
                    log = self.log(*api, *self._raw_output(), f"{job}/logs")
                remarks.append(failed_check(check["id"], check["name"], log))
        remarks += (remark for page in pages for remark in _comments(page))
        return Feedback(pages[0]["state"].lower(), list(dict.fromkeys(remarks)))

    def _raw_output(self) -> list[str]:
        """A newer `gh` refuses a log with colours without this flag, which an older one lacks."""
        flag = "--allow-escape-sequences"
        return [flag] if flag in self.run("api", "--help") else []

    def _pages(self, *command: str) -> Iterator[Node]:
        cursors: dict[str, str] = {}
        while True:
            after = (part for pair in cursors.items() for part in ("-f", "=".join(pair)))
            page = self.json(*command, *after)["data"]["repository"]["pullRequest"]
            yield page
            lists = {"threads": page["reviewThreads"], "checks": _checks(page)}
            ends = {name: found["pageInfo"] for name, found in lists.items() if found}
            if not (more := {n: end["endCursor"] for n, end in ends.items() if end["hasNextPage"]}):
                return
            cursors |= more


def _owner(remotes: Remotes) -> str:
    return remotes.head.path.partition("/")[0].lower()


def _checks(page: Node) -> Node:
    rollups = (node["commit"]["statusCheckRollup"] for node in page["commits"]["nodes"])
    return next((rollup["contexts"] for rollup in rollups if rollup), {})


def _comments(page: Node) -> Iterator[Remark]:
    for review in page["latestOpinionatedReviews"]["nodes"]:
        if review["state"] == "CHANGES_REQUESTED" and review["body"]:
            yield review_comment(review["id"], None, None, [_said(review)])
    for thread in page["reviewThreads"]["nodes"]:
        if not thread["isResolved"] and (comments := thread["comments"]["nodes"]):
            line = thread["line"] or thread["originalLine"]
            yield review_comment(comments[-1]["id"], thread["path"], line, map(_said, comments))


def _said(comment: Node) -> tuple[str, str]:
    return (comment["author"] or {}).get("login", "somebody"), comment["body"]
