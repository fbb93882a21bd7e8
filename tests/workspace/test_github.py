import os
import shutil

import pytest

from coordinator.domain.errors import UsageError
from coordinator.workspace.git.command import GitError
from coordinator.workspace.github import open_pull_request, pull_request_commands, read_issue
from tests.support.gh import GH, URL
from tests.support.repo import Repo


@pytest.fixture(autouse=True)
def gh(tmp_path, script, monkeypatch):
    folder = script(tmp_path / "bin/gh", GH).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def remote(repo, tmp_path):
    repo.git("init", "--bare", tmp_path / "remote")
    repo.git("remote", "add", "upstream", (tmp_path / "remote").as_uri())
    return Repo(tmp_path / "remote")


@pytest.fixture
def publish(repo, repository, tmp_path):
    def run(title="Title"):
        repo.git("branch", "--force", "work")
        commands = pull_request_commands(repository, "work", "trunk", title, tmp_path / "report")
        return open_pull_request(repository, commands)

    return run


def test_an_issue_becomes_a_goal(tmp_path):
    assert read_issue(tmp_path, 7) == "Tïtle\n\none\ntwo"


def test_an_unreadable_issue_or_a_missing_gh_is_explained(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match=r"issue 8.*could not resolve"):
        read_issue(tmp_path, 8)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="gh is not on PATH"):
        read_issue(tmp_path, 7)


def test_a_pull_request_is_opened_once(repo, remote, publish, gh, tmp_path):
    assert publish("--web $(x)") == publish("--web $(x)") == URL
    assert remote.git("rev-parse", "work") == repo.head
    assert (gh / "created").read_text().splitlines() == [
        *("pr", "create", "--head", "work", "--base", "trunk"),
        *("--title", "--web $(x)", "--body-file", str(tmp_path / "report")),
    ]


def test_a_refused_push_opens_nothing(repo, remote, publish, patch, gh):
    repo.git("push", "upstream", f"{patch({'theirs': ''})}:refs/heads/work")
    with pytest.raises(GitError, match="rejected"):
        publish()
    assert not (gh / "created").exists()


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_large_files_are_pushed_too(repo, remote, publish):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "x.bin": b"\0large"})
    publish()
    assert [file.read_bytes() for file in remote.path.glob("lfs/objects/*/*/*")] == [b"\0large"]
