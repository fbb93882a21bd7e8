import os
import shutil

import pytest

from coordinator.domain.text import well_formed
from tests.support.repo import Repo


@pytest.fixture
def changed(repo, repository, worktree):
    return lambda **options: repository.changed(repo.head, worktree.snapshot(**options))


def test_a_snapshot_holds_every_kind_of_change_and_stages_nothing(agent, changed):
    agent.write({"a.txt": "A\n", "b.txt": None, "new/-n *.txt": "", "x.log": ""})
    (agent.path / "src/c.txt").chmod(0o755)
    (agent.path / "link").symlink_to("nowhere")
    assert changed() == ["a.txt", "b.txt", "link", "new/-n *.txt", "src/c.txt"]
    assert agent.git("diff", "--cached") == "" and "+A" in agent.git("diff")


def test_files_folders_and_links_can_take_each_others_place(agent, changed):
    agent.write({"a.txt": None, "a.txt/inner": "", "lib/c.txt": "other\n"})
    shutil.rmtree(agent.path / "src")
    (agent.path / "src").symlink_to("lib")
    assert set(changed()) == {"a.txt", "a.txt/inner", "lib/c.txt", "src", "src/c.txt"}


def test_caches_and_output_stay_out_though_nothing_ignores_them(agent, changed):
    junk = ["src/__pycache__/c.pyc", "web/node_modules/x/i.js", "env/pyvenv.cfg", "env/bin/python"]
    junk += ["web/dist/app.js", "out/CACHEDIR.TAG", "out/debug/app", ".coverage"]
    source = ["src/build/step.py", "src/target/arm.rs", "web/package.json"]
    agent.write(dict.fromkeys(junk + source, ""))
    assert changed() == source


def test_tracked_output_is_source(repo, worktree, agent, changed):
    worktree.checkout(repo.commit({"setup.py": "", "build/a.sh": "", "node_modules/x.js": ""}))
    agent.write({"build/b.sh": "", "node_modules/x.js": "patched"})
    assert changed() == ["build/b.sh", "node_modules/x.js"]


def test_left_out_paths_are_taken_literally(agent, changed):
    agent.write(dict.fromkeys(["[k]ey", "key", "made/x", "src/made"], ""))
    assert changed(leave_out=["[k]ey", "made"]) == ["key", "src/made"]


def test_what_an_agent_stages_commits_or_hides_makes_no_difference(agent, changed):
    agent.commit({".env": "secret", "a.txt": "committed\n"})
    agent.git("update-index", "--assume-unchanged", "b.txt")
    agent.write({"b.txt": "hidden\n"})
    assert changed() == ["a.txt", "b.txt"]


def test_a_rewritten_git_file_is_not_followed_and_is_fixed(repo, worktree, agent, changed):
    agent.write({".git": None, "a.txt": "2\n"})
    agent.git("init")
    assert changed() == ["a.txt"]
    worktree.checkout(repo.head)
    assert agent.head == repo.head


def test_a_nested_repository_stays_out(agent, changed):
    Repo.create(agent.path / "vendor", {"x": "x"})
    Repo.create(agent.path / "unborn")
    assert changed() == []


def test_a_name_that_is_not_utf8_is_left_out_by_the_journals_spelling(agent, worktree, changed):
    agent.write({os.fsdecode(b"caf\xe9.tmp"): "", "cafe.txt": ""})
    [stray] = [well_formed(path) for path in worktree.untracked() if path.endswith("tmp")]
    assert changed(leave_out=[stray]) == ["cafe.txt"]
