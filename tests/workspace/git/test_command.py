import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from coordinator.workspace.git.command import GitError


def test_a_failure_carries_gits_own_message(repository):
    with pytest.raises(GitError, match="Not a valid object name nothing"):
        repository.is_ancestor("nothing", "HEAD")


def test_git_is_out_of_reach_of_a_signal_to_our_process_group(repo, repository):
    repo.git("config", "alias.group", "!ps -o pgid= -p $$")
    assert int(repository.git.text("group")) != os.getpgrp()


def test_a_deadline_ends_git_and_its_children(repo, repository):
    repo.git("config", "alias.hang", "!sleep 300")
    with pytest.raises(GitError, match="did not finish"):
        repository.git.run("hang", timeout=0.1)


def test_ctrl_c_ends_git_too(repo, tmp_path):
    os.mkfifo(pipe := tmp_path / "pid")
    repo.git("config", "alias.hang", f"!cat; echo $PPID > {pipe}; exec sleep 30")
    code = (
        "import pathlib, signal; from coordinator.workspace.git.command import Git;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "Git(pathlib.Path('.git').resolve(), pathlib.Path.cwd()).run('hang')"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=repo.path) as command:
        git = psutil.Process(int(pipe.read_text()))
        command.send_signal(signal.SIGINT)
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while git.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, "git outlived the command"
            time.sleep(0.01)


def test_inherited_variables_change_nothing(repo, repository, worktree, agent, monkeypatch):
    agent.write({"a.txt": "a\nmore\n"})
    for name in ("DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "WORK_TREE", "EXTERNAL_DIFF"):
        monkeypatch.setenv(f"GIT_{name}", "/nowhere")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    monkeypatch.setenv("GIT_GLOB_PATHSPECS", "1")
    assert repository.diff(repo.head, worktree.snapshot()).endswith(" a\n+more\n")


def test_a_filter_that_is_installed_between_two_snapshots_runs_in_the_checkout(
    repo, repository, worktree, agent
):
    agent.write({".gitattributes": "a.txt filter=where\n"})
    worktree.snapshot()
    repo.git("config", "filter.where.clean", "pwd -P")
    agent.write({"a.txt": "changed\n"})
    stored = repository.read(worktree.snapshot(), ["a.txt"])
    assert stored == {"a.txt": f"{repo.path.resolve()}\n".encode()}


def test_git_speaks_english_whatever_the_locale(repo, repository, monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    repo.git("config", "alias.locale", "!echo $LC_ALL")
    assert repository.git.text("locale") == "C"
