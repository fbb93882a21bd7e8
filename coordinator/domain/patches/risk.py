"""How closely a person should look at a patch, and why."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pathspec import GitIgnoreSpec

from coordinator.domain.checks.results import Evidence, Risk
from coordinator.domain.patches import file_kinds
from coordinator.domain.patches import weakened_tests as weakening
from coordinator.domain.patches.diff import FileDiff
from coordinator.domain.patches.public_api.changes import broken_signatures
from coordinator.domain.record import Tier
from coordinator.domain.secrets import Masker
from coordinator.domain.text import counted, listing

MANY_LINES = 400
MANY_FILES = 15

Contents = Mapping[str, tuple[str, str]]

_LINK_MODES = ("120000", "160000")
_WORD = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s;&|()'"]+))"""
_INTERPRETER = r"(?:(?:ba|da|z)?sh|python[\d.]*|node|tsx|ruby|perl|source|run|exec|env)"
# A word that is run or read as settings, and not one that is only checked, as in `mypy shop.py`.
_SCRIPT = re.compile(
    rf"""(?:^|[;&|(\n]|-c\s+['"]|\b{_INTERPRETER}\s|\s(?:-c|-f|--config[\w-]*)[\s=])"""
    rf"(?=\s*(?:(?:\w+=\S*|-[^\sm]\S*)\s+)*{_WORD})"
)
_RECIPES = {"make": r"(?:GNUm|[Mm])akefile|.*\.mk", "just": r"\.?[Jj]ustfile", "rake": "Rakefile"}


def risk_of(
    files: Sequence[FileDiff],
    evidence: Evidence,
    *,
    protect: Sequence[str],
    checks: Sequence[str],
    declared: Tier | None,
    contents: Contents,
    masker: Masker,
) -> Risk:
    """`files` and `contents` are unmasked. `contents` has (old, new) text by `FileDiff.path`."""
    high = [
        *_weaker_tests(files, evidence, contents),
        *_guarded_paths(files, protect, checks),
        *_reason("Removes or changes a public signature", _broken_signatures(files, contents)),
        *_reason("Adds a secret", (file.path for file in files if _adds_secret(file, masker))),
        *([] if evidence.verified else ["Nothing verified this patch: no test or check passed"]),
        *(["The plan marks this task as high risk"] if declared == "high" else []),
    ]
    medium = [
        *_worth_a_look(files, evidence),
        *(["The plan marks this task as medium risk"] if declared == "medium" else []),
    ]
    tier: Tier = "high" if high else "medium" if medium else "low"
    return Risk(tier=tier, reasons=[masker.mask(reason) for reason in high + medium])


def _reason(what: str, names: Iterable[str]) -> list[str]:
    return [f"{what}: {listed}"] if (listed := listing(names)) else []


def _weaker_tests(
    files: Sequence[FileDiff], evidence: Evidence, contents: Contents
) -> Iterator[str]:
    tests = [file for file in files if _holds_tests(file, contents)]
    renamed_away = [
        file.old_path
        for file in files
        if file_kinds.is_test_path(file.old_path) and not file_kinds.is_test_path(file.path)
    ]
    yield from _reason("Removes tests", evidence.labelled("removed") or renamed_away)
    skipped = evidence.labelled("newly skipped") or weakening.skipping_tests(tests)
    yield from _reason("Skips tests", skipped)
    yield from _reason("Deletes assertions", weakening.deleting_assertions(tests))


def _holds_tests(file: FileDiff, contents: Contents) -> bool:
    if file.path.endswith(".rs"):  # Rust keeps unit tests beside the code
        return any("#[test]" in text for text in _texts(file, contents))
    return file_kinds.is_test_path(file.old_path) or file_kinds.is_test_path(file.path)


def _texts(file: FileDiff, contents: Contents) -> tuple[str, str]:
    if file.status == "added":
        return "", "\n".join(line.text for line in file.lines("+"))
    return contents.get(file.path) or contents.get(file.old_path) or ("", "")


def _guarded_paths(
    files: Sequence[FileDiff], protect: Sequence[str], checks: Sequence[str]
) -> Iterator[str]:
    touched = [path for file in files for path in (file.old_path, file.path)]
    kinds = {
        "test or check configuration": file_kinds.is_check_configuration,
        "a script that a check runs": lambda path: any(_runs(check, path) for check in checks),
        "CI": file_kinds.is_ci,
        "migrations": file_kinds.is_migration,
        "permissions or policy": file_kinds.is_policy,
        "a dependency manifest": file_kinds.is_manifest,
        "a protected path": GitIgnoreSpec.from_lines(protect).match_file,
    }
    for kind, matches in kinds.items():
        yield from _reason(f"Changes {kind}", filter(matches, touched))


def _runs(command: str, path: str) -> bool:
    name = posixpath.basename(path)
    for tool, recipe in _RECIPES.items():
        if re.fullmatch(recipe, name) and re.search(rf"\b{tool}\b", command):
            return True
    if file_kinds.is_test_path(name):  # `python test_tax.py` runs tests, which have their own rules
        return False
    scripts = [posixpath.normpath("".join(groups)) for groups in _SCRIPT.findall(command)]
    return any(f"/{path}".endswith(f"/{script}") for script in scripts)


def _broken_signatures(files: Sequence[FileDiff], contents: Contents) -> list[str]:
    source = [file for file in files if not file_kinds.is_test_path(file.old_path)]
    before = {f.old_path: _texts(f, contents)[0] for f in source if f.status != "added"}
    after = {f.path: _texts(f, contents)[1] for f in source if f.status != "deleted"}
    return broken_signatures(before, after) if before else []


def _adds_secret(file: FileDiff, masker: Masker) -> bool:
    lines = [line for hunk in file.hunks for line in hunk.lines]
    old = masker.secrets_in("\n".join(line.text for line in lines if line.kind != "+"))
    new = masker.secrets_in("\n".join(line.text for line in lines if line.kind != "-"))
    return bool(new.keys() - old.keys())


def _worth_a_look(files: Sequence[FileDiff], evidence: Evidence) -> Iterator[str]:
    lines = sum(file.added + file.removed for file in files)
    if lines > MANY_LINES or len(files) > MANY_FILES:
        yield f"A large patch: {counted(lines, 'line')} in {counted(len(files), 'file')}"
    tests = [file for file in files if file_kinds.is_test_path(file.path)]
    rewritten = (f.path for f in tests if f.status != "deleted" and weakening.rewrites_tests(f))
    yield from _reason("Changes existing tests", rewritten)
    yield from _reason("Has flaky tests", evidence.labelled("flaky"))
    if evidence.new_tests_fail_without_patch is False and len(tests) < len(files):
        yield from _reason("Its new tests also pass without it", evidence.labelled("new"))
    yield from _reason("Deletes files", (f.path for f in files if f.status == "deleted"))
    yield from _reason("Changes binary files", (f.path for f in files if f.binary))
    links = (f.path for f in files if f.new_mode in _LINK_MODES)
    yield from _reason("Changes links or submodules", links)
    modes = (f.path for f in files if f.old_mode and f.new_mode and f.old_mode != f.new_mode)
    yield from _reason("Changes file modes", modes)
