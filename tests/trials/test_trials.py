"""The trials' own rules, with no download and no session."""

import pytest

from tests.support.repo import Repo
from trials.checkout import Checkout, missing_programs
from trials.outcome import Outcome
from trials.overhead import time_check
from trials.projects import HELD_OUT, PROJECTS, Edit, Project, TrialError, load
from trials.trial import Trial, totals

SHOP = Project(
    name="shop",
    about="A shell script",
    source={"registry": "pypi", "package": "shop", "version": "1"},
    test='[ "$(sh shop.sh)" = 3 ]',
    harmless={"path": "shop.sh", "old": "1 + 2", "new": "2 + 1"},
    breaking={"path": "shop.sh", "old": "1 + 2", "new": "1 - 2"},
)


def published(tmp_path, **changes):
    """A checkout whose archive is in the cache already."""
    files = {"shop.sh": "echo $((1 + 2))\n", ".gitignore": "version\n", "version": "1"}
    repo = Repo.create(tmp_path / "authors", files)
    (tmp_path / "downloads").mkdir()
    repo.git("archive", "--prefix=shop-1/", "-o", tmp_path / "downloads/pypi-shop-1", "HEAD")
    return Checkout(SHOP.model_copy(update=changes), tmp_path)


def outcome(landed, *outcomes):
    tests = [{"outcome": outcome} for outcome in outcomes] or None
    result = {"origin": "project", "tests": tests}
    event = {"type": "ChecksFinished", "task": "change", "results": [result]}
    return Outcome(landed, "", False, [event])


def test_no_project_is_in_both_lists():
    tried, held_out = (
        {project.source.package for project in load(path).values()} for path in (PROJECTS, HELD_OUT)
    )
    assert tried and held_out and not tried & held_out


def test_a_checkout_lacks_the_generated_files_of_its_archive(tmp_path):
    checkout = published(tmp_path)
    checkout.ready()
    assert {path.name for path in checkout.path.iterdir()} == {".git", ".gitignore", "shop.sh"}


def test_a_landing_is_taken_back(tmp_path):
    checkout = published(tmp_path)
    checkout.ready()
    Repo(checkout.path).commit({"shop.sh": "echo $((1 - 2))\n"})
    checkout.ready()
    assert checkout.text("shop.sh") == "echo $((1 + 2))\n"


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"breaking": SHOP.harmless}, "passes in spite of the breaking edit"),
        ({"harmless": SHOP.breaking}, "exited with 1"),
        ({"harmless": Edit(path="shop.sh", old="4", new="5")}, "must hold '4' once"),
        ({"install": "touch litter"}, "left changes"),
    ],
)
def test_a_project_that_would_prove_nothing_is_refused(tmp_path, changes, complaint):
    with pytest.raises(TrialError, match=complaint):
        published(tmp_path, **changes).ready()


@pytest.mark.slow
async def test_a_check_is_timed_in_the_shell_in_the_sandbox_and_with_coverage(tmp_path):
    checkout = published(tmp_path, prepare=r"printf 'test:\n\tsleep 0.1\n' > Makefile")
    checkout.ready()
    assert [seconds >= 0.1 for seconds in await time_check(checkout)] == [True] * 3


def test_a_missing_program_is_named():
    project = SHOP.model_copy(update={"needs": ["sh", "no-such-program"]})
    assert missing_programs(project) == ["no-such-program"]


@pytest.mark.parametrize(
    ("harmless", "breaking", "passed"),
    [(True, False, True), (True, True, False), (False, False, False)],
)
def test_a_trial_passes_when_only_the_harmless_change_lands(harmless, breaking, passed):
    assert Trial("shop", outcome(harmless), outcome(breaking)).passed == passed


def test_the_totals_leave_out_landings_without_results():
    trials = [
        Trial("shop", outcome(True, "passed"), outcome(False)),
        Trial("till", outcome(True, "skipped"), outcome(True)),
    ]
    harmless, _, breaking, _, setup = (line.split(": ")[-1] for line in totals(trials))
    assert (harmless, breaking) == ("1 of 2", "1 of 2")
    assert setup == "not measured"
