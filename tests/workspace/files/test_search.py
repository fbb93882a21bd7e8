# ruff: noqa: F811
import os

import pytest

from coordinator.domain.secrets import Masker
from coordinator.workspace.files import FileRefused, Files, search
from tests.support.files import SECRET, files, root, worktree  # noqa: F401
from tests.support.repo import Repo


def test_the_list_is_of_the_files_there_now_less_the_ignored(files, root):
    Repo(root).write({"README.md": None, ".gitignore": "*.log", "a.log": "", "src/menü 1.py": ""})

    assert files.list() == ".gitignore\nsrc/menü 1.py"


@pytest.mark.parametrize(
    ("path", "pattern", "found"),
    [
        ("[id]", None, ["[id]/a.ts", "[id]/deep/b.tsx"]),
        (".", "*.{ts,tsx}", ["[id]/a.ts", "[id]/deep/b.tsx", "i/c.ts"]),
        ("[id]", "deep/*", ["[id]/deep/b.tsx"]),
        ("i", "./i/**/*.ts", ["i/c.ts"]),
    ],
)
def test_a_path_is_literal_and_a_pattern_is_a_glob(files, root, path, pattern, found):
    Repo(root).write(dict.fromkeys(["[id]/a.ts", "[id]/deep/b.tsx", "i/c.ts"], ""))

    assert files.list(path, pattern).splitlines() == found


def test_too_many_files_fold_into_folders(files, root):
    Repo(root).write({f"src/{part}/{n}.py": "" for part in "ab" for n in range(150)})

    assert files.list().splitlines() == [
        "README.md",
        "src/a/ (150 files)",
        "src/b/ (150 files)",
        "[301 files in all. Give a path or a pattern to see the others.]",
    ]


def test_search_covers_new_files_but_not_ignored_binary_or_linked_ones(files, root):
    (root.parent / "outside").write_text("Shop\n")
    Repo(root).write({".gitignore": "*.log", "a.log": "Shop", "a.bin": "Shop\0", "ü:1": "\nShop"})
    (root / "link").symlink_to(root.parent / "outside")
    os.mkfifo(root / "pipe")

    assert files.search("Shop") == "README.md:1:Shop\nü:1:2:Shop"
    assert files.search("Shop", "README.md") == "README.md:1:Shop"


@pytest.mark.parametrize("pattern", [r"(?i)\bRATE\s*=\s*\d+", "-x|rate(?= )", r"\d$", "(?i)[É] = "])
def test_search_takes_the_patterns_that_models_write(files, root, pattern):
    (root / "a.py").write_bytes(b"caf\xe9\r\n" + "rate = 1; é = 2\r\n".encode())

    assert files.search(pattern) == "a.py:2:rate = 1; é = 2"


def test_an_ignored_file_is_found_if_it_is_tracked_or_its_folder_is_named(worktree, files, root):
    repo = Repo(root.with_name("repo"))
    worktree.checkout(repo.commit({".gitignore": "*.gen\nlib/", "a.gen": "hit"}))
    Repo(root).write({"lib/b.js": "hit"})

    assert files.search("hit") == "a.gen:1:hit"
    assert (files.search("hit", "lib"), files.list("lib")) == ("lib/b.js:1:hit", "lib/b.js")


def test_a_long_line_is_quoted_around_its_match(files, root):
    (root / "a.md").write_text("é" * 900 + "hit" + "é" * 900)

    assert "éhité" in (found := files.search("hit")) and len(found) < 300


def test_search_is_the_same_whatever_the_users_git_config(files, tmp_path):
    repo = Repo(tmp_path / "repo")
    for setting in ("color.ui=always", "grep.column=true", "grep.patternType=fixed"):
        repo.git("config", *setting.split("="))
    repo.git("config", "submodule.recurse", "true")

    assert files.search("Sh.p") == "README.md:1:Shop"


def test_a_rewritten_git_file_misleads_nothing(files, root):
    (root / ".git").write_text("gitdir: nowhere\n")

    assert (files.list(), files.search("Shop")) == ("README.md", "README.md:1:Shop")


def test_a_flood_of_matches_is_cut_and_says_where_they_are(worktree, root):
    Repo(root).write({f"src/{n}.py": "hit\n" * (n + 1) for n in range(80)})
    found = Files(worktree, Masker(), limit=2000).search("hit")

    assert len(found) <= 2000 and "src/1.py:1:hit" in found
    assert "of 3,240 lines" in found and ":]\nsrc/79.py (80 lines)" in found


def test_search_masks_a_line_that_is_secret_only_in_its_place(files, root):
    body, kind = "Ab1" * 20, "PRIVATE KEY"
    (root / "key").write_text(f"-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n{SECRET}\n")
    found = files.search(".", "key")

    assert "key:2:[secret:" in found and "Ab1" not in found and SECRET not in found


@pytest.mark.parametrize("pattern", ["total(", "", "a\nb", "a\0", "\ud800"], ids=ascii)
def test_a_bad_pattern_is_refused(files, pattern):
    with pytest.raises(FileRefused, match="pattern"):
        files.search(pattern)


def test_a_search_that_cannot_finish_comes_back(files, root, monkeypatch):
    monkeypatch.setattr(search, "DEADLINE", 0.2)
    os.mkfifo(root / ".gitignore")

    with pytest.raises(FileRefused, match="seconds"):
        files.search("Shop")


def test_context_lines_are_given_once_each(files, root):
    (root / "a").write_text("1\nhit\nhit\n4\n5\n6\nhit\n")

    assert files.search("hit", context=1).split() == [
        *("--", "1-1", "a:2:hit", "a:3:hit", "4-4"),
        *("--", "6-6", "a:7:hit"),
    ]


def test_a_glob_that_only_ignored_files_match_finds_them(files, root):
    Repo(root).write({".gitignore": "node_modules", "node_modules/pad/a.js": "", "b.js": ""})

    assert files.list(pattern="*.js") == "b.js"
    assert files.list(pattern="node_modules/pad/**") == "node_modules/pad/a.js"


def test_a_submodules_files_are_listed_and_searched(worktree, files, root, tmp_path):
    repo, money = Repo(tmp_path / "repo"), Repo.create(tmp_path / "money", {"src/a.py": "hit\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(money.path), "libs/money")
    worktree.checkout(repo.commit({"b.py": "hit\n"}))

    assert files.list(pattern="*.py").split() == ["b.py", "libs/money/src/a.py"]
    assert files.search("hit").split() == ["b.py:1:hit", "libs/money/src/a.py:1:hit"]
    for folder in ("libs", "libs/money", "libs/money/src"):
        assert files.list(folder) == "libs/money/src/a.py"
        assert files.search("hit", folder) == "libs/money/src/a.py:1:hit"


def test_a_file_whose_name_is_not_utf8_is_read_by_the_name_that_is_listed(files, root):
    (root / "caf\udce9.txt").write_text("Menu\n")

    assert files.read(files.list(pattern="caf*")) == "1\tMenu"


def test_a_match_in_a_file_too_large_to_quote_says_what_can_read_it(files, root):
    (root / "out.log").write_text("row\n" * 600_000 + "END\n")

    assert "use grep" in (found := files.search("END")) and "out.log" in found
