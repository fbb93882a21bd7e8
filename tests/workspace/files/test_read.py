# ruff: noqa: F811
import os
import re

import pytest

from coordinator.domain.secrets import Masker
from coordinator.workspace.files import FileRefused, Files, Image
from coordinator.workspace.files.disk import Disk
from tests.support.files import SECRET, files, root, worktree  # noqa: F401

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def test_lines_are_numbered_as_git_counts_them(files, root):
    (root / "a.txt").write_bytes(b"\xef\xbb\xbfone\x0c1\r\n\ntwo")

    assert files.read("a.txt") == "1\tone\x0c1\n2\t\n3\ttwo"
    assert files.line_count("a.txt") == 3


def test_following_the_notes_reads_every_line_once_within_the_limit(worktree, root):
    lines = [f"line {n}" for n in range(500)]
    (root / "a.txt").write_text("\n".join(lines))
    small, start, seen = Files(worktree, Masker(), limit=1000), ["1"], []
    while start:
        page = small.read("a.txt", int(start[0]))
        assert len(page) <= 1000
        seen += re.findall(r"(?m)^\d+\t(.*)", page)
        start = re.findall(r"start=(\d+)", page)

    assert seen == lines
    assert small.read("a.txt", 2, 1).startswith("2\tline 1\n[Lines 2-2 of 500")


def test_a_secret_is_masked_before_a_long_line_is_cut(worktree, root):
    (root / "a.txt").write_text(f"{SECRET} " * 500)
    page = Files(worktree, Masker([SECRET]), limit=1000).read("a.txt")

    assert "more characters" in page and SECRET[:4] not in page


def test_an_image_is_known_by_its_content(files, root):
    (root / "shot.jpg").write_bytes(PNG)

    assert files.read("shot.jpg") == Image("image/png", PNG)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"\x7fELF\0", "binary"), (b"a\n" * 1_000_001, "too large"), (PNG * 300_000, "Scale")],
    ids=["binary", "huge", "huge image"],
)
def test_binary_and_huge_files_are_refused_with_a_reason(files, root, content, reason):
    (root / "file").write_bytes(content)

    with pytest.raises(FileRefused, match=reason):
        files.read("file")
    with pytest.raises(FileRefused):
        files.plan_write("file", "text")


@pytest.mark.parametrize(("start", "lines"), [(0, None), (2, None), (1, 0)])
def test_a_range_outside_the_file_says_what_there_is(files, start, lines):
    with pytest.raises(FileRefused, match="lines 1 to 1"):
        files.read("README.md", start, lines)


@pytest.mark.parametrize(
    "path",
    [
        *["../outside/a", "out/a", "out/new", "dangling", ".git", ".GIT/config", "sub/.git/x"],
        *["to-git", "pipe", "loop", "loop/../out/a", "a\0b", "\ud800", "x" * 5000, "."],
        "README.md/x",
    ],
    ids=lambda path: ascii(path[:20]),
)
def test_only_plain_files_inside_the_worktree_are_reached(files, root, path):
    outside = root.parent / "outside"
    outside.mkdir()
    (outside / "a").write_text("private\n")
    links = {"out": outside, "dangling": outside / "new", "to-git": ".git", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")

    for call in (files.read, files.digest, lambda path: files.plan_write(path, "x")):
        with pytest.raises(FileRefused) as refusal:
            call(path)
        assert str(refusal.value).encode()
    assert files.line_count(path) is None


def test_a_link_made_after_the_plan_is_not_followed(files, root):
    change = files.plan_write("docs/a.txt", "x")
    (root / "other").mkdir()
    (root / "docs").symlink_to("other")

    with pytest.raises(FileRefused, match="link"):
        files.apply(change)
    with pytest.raises(FileRefused):  # as when the link comes between the check and the write
        Disk(root).replace(change.path, change.content)
    assert not list((root / "other").iterdir())
