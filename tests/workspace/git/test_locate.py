import pytest

from coordinator.domain.errors import UsageError
from coordinator.workspace.git.locate import Location, locate


def test_a_subfolder_leads_to_the_top_whatever_git_dir_is_inherited(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    assert locate(repo.path / "src") == Location(repo.path, repo.path / ".git")


def test_what_is_no_checkout_is_explained(repo, tmp_path):
    repo.git("init", "--bare", tmp_path / "bare")
    for folder, words in {".": "git init", "bare": "bare", "gone": "not a folder"}.items():
        with pytest.raises(UsageError, match=words):
            locate(tmp_path / folder)


def test_a_broken_repository_is_explained_in_gits_words(repo):
    repo.write({".git/config": "[broken"})
    with pytest.raises(UsageError, match=r"bad config line \d in file \S+$"):
        locate(repo.path)


def test_a_missing_or_old_git_is_named(tmp_path, monkeypatch, script):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="not on PATH"):
        locate(tmp_path)
    script(tmp_path / "git", "echo git version 2.33.8")
    with pytest.raises(UsageError, match=r"2\.34 or later"):
        locate(tmp_path)
