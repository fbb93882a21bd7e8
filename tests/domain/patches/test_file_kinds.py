import pytest

from coordinator.domain.patches.file_kinds import is_manifest, is_test_path


@pytest.mark.parametrize(
    "path",
    ["test_a.py", "pkg/tests/data.json", "a/b_test.go", "ui/a.spec.tsx", "src/test/java/A.java"],
)
def test_test_files_are_known_in_any_folder(path):
    assert is_test_path(path)


@pytest.mark.parametrize(
    "path", ["latest.py", "contest/a.py", "spec/api.md", "Latest.java", "test_app/src/shop.py"]
)
def test_a_name_that_only_resembles_a_test_is_not_one(path):
    assert not is_test_path(path)


def test_manifests_and_lock_files_are_known():
    assert all(map(is_manifest, ["web/package.json", "requirements/dev.txt", "go.sum", "uv.lock"]))
    assert not any(map(is_manifest, ["my-package.json", "docs/requirements.md", "lock.py"]))
