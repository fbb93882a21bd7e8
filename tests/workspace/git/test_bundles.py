import pytest

from coordinator.workspace.git.bundles import Mirror, bundle, left_behind, origin_of
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from tests.support.repo import Repo


@pytest.fixture
def source(tmp_path):
    source = Repo.create(tmp_path / "source", {"a.txt": "1\n"})
    source.commit({"a.txt": "2\n"})
    return source


def opened(repo):
    return Repository(locate(repo.path))


def clone(source, *options):
    source.git("clone", "--quiet", *options, source.path.as_uri(), "../clone")
    return Repo(source.path.with_name("clone"))


def carried(repo, commit):
    """The mirror, once it has been sent the commit."""
    origin = origin_of(opened(repo), commit)
    mirror = Mirror(repo.path.with_name(origin.name), origin)
    mirror.receive(bundle(opened(repo), [commit], mirror.held()))
    Repo(mirror.location.root).git("fsck", "--connectivity-only")
    return Repo(mirror.location.root)


def test_a_commit_with_no_ref_arrives_with_its_history_and_tags(source):
    source.git("tag", "--annotate", "--message=First", "v1", "HEAD~")
    refs = source.git("for-each-ref")
    commit = source.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Loose")
    assert carried(source, commit).git("describe", commit).startswith("v1-2-")
    assert source.git("for-each-ref") == refs


def test_other_branches_and_their_tags_stay(source):
    first = source.git("rev-parse", "HEAD~")
    source.git("tag", "later")
    objects = carried(source, first).git("cat-file", "--batch-all-objects", "--batch-check")
    assert first in objects and source.head not in objects


@pytest.mark.parametrize("again", ["HEAD", "HEAD~"])
def test_a_commit_that_the_mirror_holds_can_be_sent_again(source, again):
    carried(source, source.head)
    commit = source.git("rev-parse", again)
    assert commit in carried(source, commit).git("for-each-ref")


def test_commits_that_only_the_mirror_still_has_do_no_harm(source):
    carried(source, source.head)
    source.git("reset", "--hard", "HEAD~")
    source.git("reflog", "expire", "--expire=now", "--all")
    source.git("prune")
    commit = source.commit({"a.txt": "3\n"})
    assert carried(source, commit).git("show", f"{commit}:a.txt") == "3"


def test_a_shallow_clone_travels_before_and_after_it_is_deepened(source):
    shallow = clone(source, "--depth=1")
    carried(shallow, shallow.head)
    commit = opened(shallow).commit("HEAD^{tree}", [shallow.head], "More")
    assert carried(shallow, commit).git("rev-list", "--count", commit) == "2"
    shallow.git("fetch", "--unshallow")
    assert carried(shallow, commit).git("rev-list", "--count", commit) == "3"


@pytest.mark.parametrize("hash", ["sha1", "sha256"])
def test_the_base_of_a_repository_with_no_commit_travels(tmp_path, hash):
    Repo(tmp_path).git("init", f"--object-format={hash}", "new")
    new = Repo(tmp_path / "new")
    base = opened(new).empty_commit()
    assert carried(new, base).git("rev-list", base) == base


@pytest.mark.parametrize(
    ("files", "needed"),
    [
        ({".gitattributes": "*.txt text\n# *.bin filter=lfs\n"}, None),
        ({".gitattributes": "*.bin filter=lfs\n"}, "files under Git LFS or another filter"),
        ({"a/.gitattributes": "key filter=crypt\n"}, "files under Git LFS or another filter"),
        ({".gitmodules": '[submodule "lib"]\n'}, "submodules"),
    ],
)
def test_what_no_bundle_holds_is_named(source, files, needed):
    assert left_behind(opened(source), source.commit(files)) == needed


def test_a_partial_clone_is_not_fetched_whole_to_be_sent(source):
    source.git("config", "uploadpack.allowFilter", "true")
    partial = clone(source, "--filter=blob:none")
    assert "partial clone" in left_behind(opened(partial), partial.head)
