"""Fixtures for the file tools: a real worktree of a repository with one file."""

import pytest

from coordinator.domain.secrets import Masker
from coordinator.workspace.files import Files
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.worktrees.worktree import Worktree
from tests.support.repo import Repo

SECRET = "tango-9f8e7d6c5b4a"


def open_repository(repo):
    return Repository(locate(repo.path))


@pytest.fixture
def worktree(tmp_path):
    repo = Repo.create(tmp_path / "repo", {"README.md": "Shop\n"})
    worktree = Worktree(open_repository(repo), tmp_path / "worktree")
    worktree.create(repo.head)
    return worktree


@pytest.fixture
def root(worktree):
    return worktree.path


@pytest.fixture
def files(worktree):
    return Files(worktree, Masker([SECRET]))
