"""Which of a repository's test files its checks really ran."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from coordinator.domain.evidence import CaseResult, CheckResult, cases
from coordinator.domain.facts import Fact, doubt
from coordinator.domain.languages import language_of
from coordinator.domain.patches.file_kinds import is_inert
from coordinator.domain.text import counted, listing

Read = Callable[[Sequence[str]], Mapping[str, bytes]]

_NAMED_AS_TESTS = re.compile(
    r"(?:^|/)(?:test[_-][^/]+|tests?|[^/]+(?:[._-](?:test|spec|cy|e2e)|[a-z\d](?:Tests?|Spec|IT|Cest)))"
    r"\.\w+$|\.(?:bats|feature|t)$"
)
_AMONG_TESTS = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?|e2e|cypress)/")
_NOT_THE_PROJECTS = re.compile(
    r"(?i)(?:^|(?<!/com|/org)/)"  # com/example is a package of Java's
    r"(?:_*(?:fixtures?|testdata|examples?|samples?|templates?|mocks?|snapshots?)_*"
    r"|vendor(?:ed)?|third[_-]?party|node_modules|dist|[^/]*\{\{[^/]*)/"
)
_DOCUMENT = re.compile(
    r"\.(?:json[cl5]?|ya?ml|toml|ini|cfg|xml|txt|in|lock|html?|csv|snap|log|sql|map|d\.ts"
    r"|out(?:put)?|golden|expected)$"
)
# How a test starts, in the languages in which a helper may be named like one.
_HOLDS_A_TEST = {
    "Python": r"^[ \t]*(?:async )?def test(?!.*-> *bool:)",  # that one is a predicate
    "JavaScript": r"^(?![ \t]*(?:\*|//)).*?"  # not an example in a comment
    r"(?<![\w.`-])(?:it|test|tape?|describe|suite|Scenario|(?:t|tap|Deno)\.test)"
    r"(?:\.(?!extend|use)\w+)*\s*[(`]",
    "Go": r"^func (?:Test(?!Main\()|Fuzz)",
    "Rust": r"#\[(?:\w+::)?test\b",
    "Java": r"@(?:Parameterized)?Test\b|\bvoid test|Spec\b",
    "Ruby": r"^[ \t]*(?:def test_|(?:it|test|specify|scenario)\b)",
    "PHP": r"function test|@test|#\[Test\]|^[ \t]*(?:it|test)\(",
}
_TITLE = re.compile(
    r"""(?:func|fn|fun|def|void|function|class) `?(\w+)"""
    r"""|\(\s*(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`)"""
)
# For a platform, a version or a flag, or always. Any other skip may be for want of a server here.
_SKIPPED_BY_CHOICE = re.compile(
    r"sys\.(?:platform|version_info|implementation)|os\.name|GOOS|process\.platform|flag\.Bool"
    r"|(?:@pytest\.mark|= pytest\.mark|@unittest)\.(?:skip|xfail)\b|#\[ignore|@Disabled\b"
    r"|(?m:^[ \t]*(?:it|test|describe)\.(?:skip|todo)\()"
)
_GO_SYSTEM = (
    r"(?:aix|android|darwin|dragonfly|\w+bsd|illumos|ios|js|linux|plan9|solaris|unix|wasip1|wasm"
    r"|windows|zos|386|amd64|arm|arm64|ppc64\w*|riscv64|s390x|go1\.\d+)"
)
_FOR_A_GO_SYSTEM = re.compile(
    rf"(?m)_{_GO_SYSTEM}_test\.go$|^//go:build(?:[ !&|()]+{_GO_SYSTEM})+\)*$"
)
_STARTS_TESTS = re.compile(r"(?:^|/)(?:tests?|(?:scripts?|bin|tools|hack|\.?ci)/[^/]+)\.sh$")
_SERVE_ANY_LANGUAGE = (None, "SQL", "Templates", "Shell")
_DRIVES_THE_WHOLE = re.compile(
    r"(?i)e2e|cypress|playwright|selenium|acceptance|(?<![a-z])system/"
    r"|\.(?:cy\.\w+|feature|bats|t)$"
)


class _Reported:
    def __init__(self, paths: set[str], tests: Iterable[CaseResult]) -> None:
        self.files: set[str] = set()
        self._titles: set[str] = set()  # of the tests whose runner names no file
        self._places: defaultdict[str, list[list[str]]] = defaultdict(list)  # by function
        for case in tests:
            place, *rest = case.name.split("::")
            *within, function = place, *rest
            self._places[function.partition("/")[0]].append(within)
            if place not in paths:
                self._titles.update(re.split("::| [›>] ", case.name), re.findall(r"\w+", case.name))
            elif rest or case.outcome != "failed":  # a file that does not load fails under its name
                self.files.add(place)

    def has(self, path: str, text: str) -> bool:
        if path in self.files:
            return True
        titles = _titles(path, text)
        if path.endswith((".go", ".rs")):
            places = (place for title in titles for place in self._places.get(title, ()))
            return any(_lies_in(PurePosixPath(path), place) for place in places)
        return not self._titles.isdisjoint(titles)

    def has_beside(self, path: str) -> bool:
        places = (place for each in self._places.values() for place in each)
        return any(_lies_in(PurePosixPath(path), place) for place in places)


def _lies_in(file: PurePosixPath, place: list[str]) -> bool:
    """Go names a test's folder. Cargo names its crate's first file, and then its modules."""
    if file.suffix == ".go":
        return file.parent == PurePosixPath(*place)
    crate, *modules = map(PurePosixPath, place or [""])
    module = file.parent if file.name == "mod.rs" else file.with_suffix("")
    return crate.parent.joinpath(*modules).is_relative_to(module)


def unrun_tests(paths: Iterable[str], results: Sequence[CheckResult], read: Read) -> list[str]:
    """Of all a commit's files, the tests of which none is known to have run to its end."""
    paths = set(paths)
    ran = _Reported(paths, cases(results, "passed", "failed").values())
    skipped = _Reported(paths, cases(results, "skipped").values())
    # Python's runners go by a file's name. Any other file is a script, or a mixin for the tests.
    by_name = all(_NAMED_AS_TESTS.search(path) for path in ran.files if path.endswith(".py"))
    doubted = sorted(
        path
        for path in paths - ran.files
        if _may_be_tests(path)
        if not (by_name and path.endswith(".py")) or _NAMED_AS_TESTS.search(path)
    )
    texts = {path: data.decode(errors="replace") for path, data in read(doubted).items()}

    def is_left_by_choice(path: str, text: str) -> bool:
        if skipped.has(path, text):
            return bool(_SKIPPED_BY_CHOICE.search(text))
        # Go reports nothing of a file that is for another platform or version.
        is_marked = path.endswith(".go") and _FOR_A_GO_SYSTEM.search(f"{path}\n{text}")
        return bool(is_marked) and ran.has_beside(path)

    return [
        path
        for path, text in texts.items()
        if _holds_tests(path, text) and not (ran.has(path, text) or is_left_by_choice(path, text))
    ]


def unrun_facts(tests: Sequence[str] | None) -> list[Fact]:
    files = counted(len(tests or ()), "test file")
    return [doubt(f"No check runs {files}: {listing(tests, 20)}")] if tests else []


def bearing_on(paths: Iterable[str], tests: Iterable[str]) -> list[str]:
    """The tests that a change to these paths could break. Any test may read a file of data."""
    languages = {language_of(path) for path in paths if not is_inert(path)}
    return [
        test
        for test in (tests if languages else ())
        if not languages.isdisjoint([*_SERVE_ANY_LANGUAGE, language_of(test)])
        or language_of(test) in _SERVE_ANY_LANGUAGE
        or _DRIVES_THE_WHOLE.search(test)
    ]


def alike(tests: Iterable[str]) -> list[list[str]]:
    """Files of one kind in one top folder, which one command would run together."""
    groups: dict[object, list[str]] = {}
    for test in tests:
        top = test.partition("/")[0] if "/" in test else ""
        needs = ("integration" in test, bool(_DRIVES_THE_WHOLE.search(test)))
        groups.setdefault((top, PurePosixPath(test).suffix, needs), []).append(test)
    return list(groups.values())


def _may_be_tests(path: str) -> bool:
    if _NOT_THE_PROJECTS.search(path) or is_inert(path) or _DOCUMENT.search(path):
        return False
    known = language_of(path) in _HOLDS_A_TEST
    return bool(_NAMED_AS_TESTS.search(path) or (known and _AMONG_TESTS.search(path)))


def _holds_tests(path: str, text: str) -> bool:
    if sign := _HOLDS_A_TEST.get(language_of(path) or ""):
        return bool(re.search(sign, text, re.MULTILINE))
    # A script such as scripts/test.sh starts the tests, and is not one.
    return (
        "\0" not in text
        and not _STARTS_TESTS.search(path)
        and bool(re.search(r"(?i)test|assert|expect|scenario|\bok\b|exit|\[ ", text))
    )


def _titles(path: str, text: str) -> set[str]:
    """The names that it gives its tests. A helper's name may be a word of any other test's."""
    if language_of(path) == "Java":  # a report names the class, and methods are often named alike
        return set(re.findall(r"\b(?:class|object) (\w+)", text))
    any_name = language_of(path) == "Rust"  # it marks a test by an attribute
    found = ((name, "".join(quoted)) for name, *quoted in _TITLE.findall(text))
    return {
        name or title
        for name, title in found
        if "test" in (name or title).lower() or " " in title or (name and any_name)
    } - {"test", "tests"}
