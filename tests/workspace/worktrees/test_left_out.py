from coordinator.workspace.worktrees import left_out
from coordinator.workspace.worktrees.left_out import keep_copies
from tests.support.repo import Repo


def test_each_file_that_a_patch_misses_is_found_with_its_cause(agent, worktree):
    agent.write(dict.fromkeys(["setup.py", "build/release.py", "logs/a.log", "src/b.log"], "x"))
    Repo.create(agent.path / "vendor/lib", {"x.py": "x"})

    assert worktree.left_out() == [
        ("build/release.py", "output", "build"),
        ("logs/a.log", "ignored", "logs"),
        ("src/b.log", "ignored", "src/b.log"),
        ("vendor/lib/x.py", "nested", "vendor/lib"),
    ]


def test_caches_and_setup_files_count_only_if_written_on_purpose(agent, worktree):
    names = ["node_modules/x/i.js", "env/pyvenv.cfg", "env/bin/python", ".env", "a.pyc"]
    agent.write(dict.fromkeys(names, ""))

    assert worktree.left_out(leave_out=[".env"]) == []
    found = worktree.left_out(leave_out=[".env"], written={".env", names[0], "a.txt", "gone"})
    assert [file.path for file in found] == [".env", names[0]]


def test_edits_inside_a_submodule_are_found(repo, worktree, agent, tmp_path):
    library = Repo.create(tmp_path / "library", {"lib.txt": "lib\n", ".gitignore": "new.*"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "lib")
    worktree.checkout(repo.commit({}))
    assert worktree.left_out() == []

    agent.write({"lib/lib.txt": "changed\n", "lib/new.txt": ""})
    assert worktree.left_out(written={"lib/new.txt"}) == [
        ("lib/lib.txt", "submodule", "lib"),
        ("lib/new.txt", "submodule", "lib"),
    ]


def test_an_included_file_joins_the_patch_unless_git_ignores_it(repo, repository, agent, worktree):
    agent.write(dict.fromkeys(["setup.py", "build/release.py", "build/out.bin", "a.log"], ""))
    worktree.include(["build/release.py", "a.log"])

    assert repository.changed(repo.head, worktree.snapshot()) == ["build/release.py", "setup.py"]


def test_a_spared_file_outlives_a_checkout(repo, agent, worktree):
    agent.write({"mine.log": "", "other.log": ""})
    worktree.spare(["mine.log"])
    worktree.checkout(repo.head)

    assert worktree.untracked() == ["mine.log"]


def test_copies_follow_no_link_and_stop_at_the_limit(repo, agent, tmp_path, monkeypatch):
    monkeypatch.setattr(left_out, "MAX_KEPT_BYTES", 10)
    agent.write({"big": "x" * 10, "in/small": "x"})
    (agent.path / "link").symlink_to(repo.path)

    assert not keep_copies(agent.path, ["big", "in/small", "link/a.txt"], tmp_path / "kept")
    assert [path.name for path in (tmp_path / "kept").rglob("*")] == ["in", "small"]
