from types import SimpleNamespace

import pytest

from coordinator.domain.patches.diff import parse_diff
from coordinator.workspace.git.interdiff import interdiff
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from tests.support.repo import Repo


def numbers(**changed):
    return "".join(changed.get(f"n{n}", str(n)) + "\n" for n in range(30))


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [({"n25": "theirs"}, ["again"]), ({"n3": "theirs"}, ["theirs", "again"])],
    ids=["what merged meanwhile is left out", "unless it conflicts"],
)
def test_a_rebased_patch_is_compared_with_its_earlier_version(tmp_path, theirs, expected):
    repo = Repo.create(tmp_path, {"a": numbers()})
    old = SimpleNamespace(base=repo.head, commit=repo.commit({"a": numbers(n2="mine"), "b": "b\n"}))
    repo.git("reset", "--hard", old.base)
    base = repo.commit({"a": numbers(**theirs), "c": "c\n"})
    commit = repo.commit({"a": numbers(n2="mine", n15="again", **theirs), "b": "b\n"})
    diff = interdiff(Repository(locate(repo.path)), old, SimpleNamespace(base=base, commit=commit))
    (file,) = parse_diff(diff)
    assert [line.text for line in file.lines("+")] == expected
