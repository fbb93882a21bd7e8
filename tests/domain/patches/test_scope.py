import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coordinator.domain.patches.scope import ScopeIndex, escapes, glob_fault, outside, overlap


@pytest.mark.parametrize(
    ("scope", "inside", "stray"),
    [
        (["tax.py"], "tax.py", "old/tax.py"),
        (["*.py"], "deep/down/a.py", "a.txt"),
        (["src"], "src/a/b.py", "lib/src/a.py"),
        (["./src/*.py"], "src/a.py", "src/a/b.py"),
        (["src/**", "!src/keep.py"], "src/a.py", "src/keep.py"),
        (["app/[id].tsx"], "app/[id].tsx", "app/page.tsx"),
        (["app/[id]/**"], "app/[id]/page.tsx", "app/[slug]/page.tsx"),
        (["app/[user-id]"], "app/[user-id]/page.tsx", "app/u/page.tsx"),
        (["app/[[...all]]/*.[jt]s"], "app/[[...all]]/route.ts", "app/[[...all]]/route.py"),
        (["app/**", "!app/[id]/**"], "app/page.tsx", "app/[id]/page.tsx"),
        (["v[12]/**"], "v1/api.py", "v3/api.py"),
    ],
)
def test_a_scope_is_matched_from_the_root(scope, inside, stray):
    assert outside(scope, [inside, stray]) == [stray]


@pytest.mark.parametrize("glob", ["../x", "a/../../x", "~/x", ".git/hooks/*", "a/.GIT/x", " "])
def test_a_glob_cannot_leave_the_repositorys_files(glob):
    assert escapes(glob)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("src/", "src/a.py", True),
        ("*.py", "docs/**", True),
        ("tests/test_*.py", "tests/*_api.py", True),
        (".", "a.py", True),
        ("app/[id]/**", "app/*/page.tsx", True),
        ("app/[...slug]", "app/[...slug]/page.tsx", True),
        ("app/[id]/a/**", "app/[id]/b/**", False),
        ("*.py", "*.md", False),
        ("src/a/**", "src/b/**", False),
        ("tests/test_a*.py", "tests/test_b*.py", False),
    ],
)
def test_scopes_overlap_when_one_path_could_be_in_both(one, other, expected):
    assert overlap((one,), (other,)) == overlap((other,), (one,)) == expected


@pytest.mark.parametrize(
    "glob", ["src/[a", "[z-a].py", r"^src/.*\.py$", "*.{js,ts}", "a, b", r"src\billing", "", "../x"]
)
def test_a_pattern_that_is_no_glob_has_a_fault(glob):
    assert glob_fault(glob)


@pytest.mark.parametrize("glob", ["billing/**", ".*", "app/[user-id]/", "!a.py", "{{name}}/*.[ch]"])
def test_a_glob_has_no_fault(glob):
    assert glob_fault(glob) is None


FOLDERS = st.lists(st.sampled_from(["a", "b", "*", "**", "a*", "[ab]"]), max_size=2)
ENDINGS = st.sampled_from(["x.py", "*.py", "?.*", "a", "*", "**"])
GLOBS = st.builds(lambda folders, end: "/".join([*folders, end]), FOLDERS, ENDINGS)
PATHS = [
    f"{folder}{name}" for folder in ("", "a/", "b/", "a/b/", "ab/a/") for name in ("x.py", "y.md")
]


@settings(derandomize=True, database=None, deadline=None)
@given(GLOBS, GLOBS)
def test_scopes_that_are_said_to_be_apart_share_no_path(one, other):
    shared = set(PATHS) - {*outside([one], PATHS), *outside([other], PATHS)}

    assert overlap((one,), (other,)) or not shared


def test_the_index_finds_what_comparing_every_pair_finds():
    globs = "** *.py a a/ a/b.py a/*.py a/b/** a/[id]/x.ts a/i/x.ts b/*/c.py b/a/c.py c.py".split()  # noqa: SIM905
    scopes = {glob: (glob,) for glob in globs} | {"two": ("c.py", "b/"), "none": ()}
    index = ScopeIndex(scopes)
    for scope in scopes.values():
        assert index.overlapping(scope) == {id for id in scopes if overlap(scope, scopes[id])}
