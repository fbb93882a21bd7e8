import pytest

from coordinator.workspace.git.command import GitError
from tests.support.repo import Repo


def test_names_resolve_to_commits_and_a_branch_beats_a_tag(repo, repository):
    first = repo.head
    repo.git("tag", "trunk")
    second = repo.commit({"a.txt": "2\n"})
    assert repository.branch() == "trunk"
    assert [repository.resolve(n) for n in ("trunk", "HEAD~", "--no")] == [second, first, None]
    assert repository.is_ancestor(first, second) and not repository.is_ancestor(second, first)


def test_a_branch_that_has_moved_is_read_again(repo, repository):
    base = repo.head
    assert repository.changed(base, "trunk") == [] and "new.txt" not in repository.files("trunk")
    assert repository.tree("trunk") == repository.tree(base)
    tip = repo.commit({"new.txt": ""})
    assert repository.changed(base, "trunk") == ["new.txt"]
    assert "new.txt" in repository.files("trunk")
    assert repository.tree("trunk") == repository.tree(tip) != repository.tree(base)


def test_what_a_caller_does_with_an_answer_does_not_change_the_next(repo, repository):
    base, tip = repo.head, repo.commit({"new.txt": ""})
    repository.changed(base, tip).clear()
    repository.files(tip).clear()
    assert repository.changed(base, tip) == ["new.txt"] and "new.txt" in repository.files(tip)


def test_uncommitted_names_edited_staged_and_untracked_paths(repo, repository):
    repo.git("mv", "b.txt", "d.txt")
    repo.write({"a.txt": "mine\n", "né w.txt": "", "x.log": ""})
    assert repository.uncommitted() == ["a.txt", "b.txt", "d.txt", "né w.txt"]


def test_attributes_cannot_hide_text_from_a_diff(repo, repository):
    base = repo.head
    tip = repo.commit({".gitattributes": "* -diff\n", "a.txt": b"caf\xe9\n", "b.txt": b"\0"})
    diff = repository.diff(base, tip)
    assert "+caf\ufffd\n" in diff and "Binary files a/b.txt and b/b.txt differ" in diff


def test_a_rename_is_one_in_the_diff_and_two_changed_paths(repo, repository):
    base = repo.head
    tip = repo.commit({"a.txt": None, "menü.txt": "a\n"})
    assert "rename to menü.txt" in repository.diff(base, tip)
    assert repository.changed(base, tip) == ["a.txt", "menü.txt"]


@pytest.mark.parametrize("odd", ["with space", "two\nlines"])
def test_read_leaves_out_what_is_not_a_file(repo, repository, odd):
    tip = repo.commit({odd: b"\0\n\n", "empty": ""})
    found = repository.read(tip, ["gone", odd, "src", "empty", "a.txt"])
    assert found == {odd: b"\0\n\n", "empty": b"", "a.txt": b"a\n"}


def test_files_lists_no_links(repo, repository):
    (repo.path / "link").symlink_to("a.txt")
    repo.git("add", "link")
    files = repository.files(repo.commit({}))
    assert "link" not in files and files["src/c.txt"] == repo.git("rev-parse", "HEAD:src/c.txt")


def test_overlay_takes_only_the_named_paths_literally(repo, repository, patch):
    source = patch({"a.txt": "2\n", "b.txt": None, "*.txt": "star\n", "src/d.txt": "d\n"})
    tree = repository.overlay(repo.head, source, ["*.txt", "b.txt", "src"])
    assert repository.changed(repo.head, tree) == ["*.txt", "b.txt", "src/d.txt"]


@pytest.mark.parametrize("name", ["old.txt", "renamed.txt"])
def test_dropping_a_hunk_keeps_every_other_byte(repo, repository, patch, name):
    old = b"".join(b"caf\xe9\r %d\r\n" % n for n in range(40)) + b"end"
    top, end = old.replace(b" 1\r", b" one\r\nmore\r"), old + b"\r\n"
    base = repo.commit({"old.txt": old})
    commit = patch({"old.txt": None, name: top + b"\r\n"})
    trees = [repository.without_hunk(base, commit, name, index) for index in (0, 1)]
    assert [repository.read(tree, [name])[name] for tree in trees] == [end, top]
    with pytest.raises(GitError, match="no hunk 3"):
        repository.without_hunk(base, commit, name, 2)


@pytest.mark.parametrize("files", [{"new.txt": "n\n"}, {"a.txt": None}, {"a.txt": ""}])
def test_dropping_the_only_hunk_undoes_the_change(repo, repository, patch, files):
    tree = repository.without_hunk(repo.head, patch(files), *files, 0)
    assert tree == repository.tree(repo.head)


def test_a_commit_has_the_users_name_the_message_and_its_trailers(repo, repository):
    message = "Ünï -m $(x)\n\n# kept\n\nTask: api\nTask: db"
    commit = repository.commit(repository.tree(repo.head), [repo.head], message, sign=True)
    assert repo.git("log", "-1", "--format=%an", commit) == "Test"
    assert repository.message(commit) == message
    assert repository.trailers("Task", [commit]) == [(commit, "api"), (commit, "db")]
    assert repository.trailers("Task", [f"{commit}..trunk"]) == []


def test_private_refs_are_kept_listed_and_dropped(repo, repository):
    for ref in ("refs/coordinator/s1/a", "refs/coordinator/s10/a"):
        repository.keep(ref, repo.head)
    assert repository.refs("refs/coordinator/s1") == {"refs/coordinator/s1/a": repo.head}
    repository.drop("refs/coordinator/s1/a")
    repository.drop("refs/coordinator/s1/a")
    assert list(repository.refs("refs/coordinator/")) == ["refs/coordinator/s10/a"]


@pytest.mark.parametrize(
    ("taken", "free"),
    [
        ("other", "coordinator/x"),
        ("coordinator/X", "coordinator/x-2"),
        ("coordinator/x/y", "coordinator/x-2"),
        ("coordinator", "coordinator-x"),
    ],
)
def test_a_free_branch_name_can_be_made(repo, repository, taken, free):
    repo.git("branch", taken)
    assert repository.free_branch_name("coordinator/x") == free
    repo.git("branch", free)


def test_git_am_rebuilds_the_tip_from_nothing(repo, repository, patch, tmp_path):
    side = patch({"image.bin": bytes(range(256)), "dos.txt": "one\r\n"})
    repo.commit({"menü.txt": "Suppe\n"}, "Füge hinzu\n\nSüß.")
    repo.git("merge", "--no-edit", side)
    (tmp_path / "series").write_bytes(repository.patch_series(repository.empty_commit(), repo.head))

    other = Repo.create(tmp_path / "other")
    other.git("am", "--keep-cr", tmp_path / "series")
    assert other.git("rev-parse", "HEAD^{tree}") == repository.tree(repo.head)
    assert other.git("log", "-1", "--format=%B", "HEAD~") == "Füge hinzu\n\nSüß.\n"


def test_a_diff_in_a_message_stays_text_in_a_patch_series(repo, repository, tmp_path):
    base = repo.head
    diff = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+sneaked"
    tip = repo.commit({"b.txt": "B\n"}, f"Änder b\n\nSubject: Another\n\n{diff}\n\nThe end.")
    (tmp_path / "series").write_bytes(repository.patch_series(base, tip))
    repo.git("switch", "-q", "--detach", base)
    repo.git("am", tmp_path / "series")

    message = repo.git("log", "-1", "--format=%B").strip()
    assert repo.git("diff", tip) == ""
    assert message.startswith("Änder b\n") and message.endswith("+sneaked\n\nThe end.")
