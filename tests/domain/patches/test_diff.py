import time

import pytest

from coordinator.domain.patches.diff import Line, parse_diff
from tests.support.diffs import last_commit
from tests.support.repo import Repo

NAMES = ["a b.txt", 'say "hi".txt', "menü.txt", 'ü"\\.txt', "x b/y.txt", "tab\there", "new\nline"]


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path, {"shop.py": "one\ntwo\nthree\n"})


def test_no_change_is_no_files():
    assert parse_diff("") == []


def test_lines_carry_their_numbers_on_each_side(repo):
    repo.commit({"shop.py": "one\n2\n2.5\nthree\n"})
    (file,) = last_commit(repo)
    assert (file.path, file.old_path, file.status) == ("shop.py", "shop.py", "modified")
    assert (file.added, file.removed, file.new_mode) == (2, 1, "100644")
    assert repo.git("rev-parse", "@:shop.py").startswith(file.blob)
    assert file.hunks[0].header == "@@ -1,3 +1,4 @@"
    assert file.hunks[0].lines == (
        Line(" ", 1, 1, "one"),
        Line("-", 2, None, "two"),
        Line("+", None, 2, "2"),
        Line("+", None, 3, "2.5"),
        Line(" ", 3, 4, "three"),
    )


def test_awkward_paths_are_read_when_added_renamed_and_deleted(repo):
    repo.commit({name: name * 9 for name in NAMES})
    assert {(f.path, f.status) for f in last_commit(repo)} == {(n, "added") for n in NAMES}

    repo.commit(dict.fromkeys(NAMES) | {f"to/{name}": name * 9 for name in NAMES})
    moves = {(f.old_path, f.path, f.status) for f in last_commit(repo)}
    assert moves == {(name, f"to/{name}", "renamed") for name in NAMES}

    repo.commit({f"to/{name}": None for name in NAMES})
    deleted = {(f.path, f.status, f.blob) for f in last_commit(repo)}
    assert deleted == {(f"to/{name}", "deleted", None) for name in NAMES}


@pytest.mark.parametrize(
    "content",
    [
        b"dos\r\n\r\nlines\r\n",
        b"form\x0cfeed\rreturn\xe2\x80\xa8separator\n",
        b"no newline",
        b"caf\xe9\n",
        b"diff --git a/x b/x\n++ b/x\n@@ -1 +1 @@\n\\ No newline at end of file\nindex 1..2\n",
    ],
)
def test_the_lines_add_up_to_the_file(repo, content):
    repo.commit({"shop.py": b"-- a/old\nlast"})
    repo.commit({"shop.py": content})
    (file,) = last_commit(repo)
    old, new = ("".join(x.text + "\n" * x.newline for x in file.lines(kind)) for kind in "-+")
    assert (old, new) == ("-- a/old\nlast", content.decode(errors="replace"))


def test_changes_without_lines_are_files_too(repo):
    (repo.path / "shop.py").chmod(0o755)
    repo.git("add", "shop.py")
    repo.commit({"empty": "", "logo.png": b"\x89PNG\0"})
    empty, logo, ctx = last_commit(repo)
    assert (empty.status, empty.binary, empty.hunks) == ("added", False, ())
    assert (logo.status, logo.binary, logo.hunks) == ("added", True, ())
    assert (ctx.status, ctx.old_mode, ctx.new_mode) == ("modified", "100644", "100755")


def test_links_and_submodules_are_known_by_their_mode(repo):
    (repo.path / "shop.py").unlink()
    (repo.path / "shop.py").symlink_to("elsewhere")
    repo.git("add", "shop.py")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head},vendor")
    repo.commit({})
    assert [(f.path, f.status, f.new_mode) for f in last_commit(repo)] == [
        ("shop.py", "deleted", None),
        ("shop.py", "added", "120000"),
        ("vendor", "added", "160000"),
    ]


def test_twenty_thousand_lines_are_quick(repo):
    repo.commit({"big.txt": "".join(f"line {number}\n" for number in range(20_000))})
    start = time.process_time()
    assert last_commit(repo)[0].added == 20_000
    assert time.process_time() - start < 2
