"""A write that is cut short, as by a kill or a full disk, leaves what was known before it."""

import resource
from contextlib import contextmanager

import pytest

from coordinator.client.mentions import keep
from coordinator.domain.settings import Settings
from coordinator.journal.remembered_access import remember_access, standing_allowlist
from coordinator.journal.remembered_hosts import remember_hosts
from coordinator.settings.chosen import accept, is_accepted
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.worktrees.worktree import Worktree
from tests.support.repo import Repo


@contextmanager
def cut_short():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_worktree_still_spares_its_files(tmp_path):
    repo = Repo.create(tmp_path / "shop", {".gitignore": "*.log\n"})
    worktree = Worktree(Repository(locate(repo.path)), tmp_path / "task")
    worktree.create(repo.head)
    (worktree.path / "mine.log").touch()
    worktree.spare(["mine.log"])
    with cut_short():
        worktree.spare(["later.log"])
    worktree.checkout(repo.head)

    assert worktree.untracked() == ["mine.log"]


def test_the_persons_lasting_answers_stand(tmp_path):
    remember_hosts(tmp_path, ["shop.example"])
    remember_access(tmp_path, ["/opt/shop"], passwords=False)
    accept(tmp_path, ["make test"])
    allowed = standing_allowlist(Settings(), tmp_path)
    with cut_short():
        remember_hosts(tmp_path, ["till.example"])
    with cut_short():
        remember_access(tmp_path, ["/opt/till"], passwords=False)
    with cut_short():
        accept(tmp_path, ["make check"])

    assert standing_allowlist(Settings(), tmp_path) == allowed
    assert is_accepted(tmp_path, ["make test"])


def test_an_attachment_outlives_being_attached_again(tmp_path):
    keep(tmp_path, {"shop.png": b"picture"})
    with cut_short():
        keep(tmp_path, {"shop.png": b"picture"})

    assert (tmp_path / "shop.png").read_bytes() == b"picture"
