"""A git repository with one commit for each published release of a package."""

import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASES = tomllib.loads(Path(__file__).with_name("releases.toml").read_text())
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]


def history_of(package: str, cache: Path) -> Path:
    """Each commit has its version as a tag and as its subject."""
    folder = cache / package
    folder.mkdir(parents=True, exist_ok=True)
    _run(folder, *GIT, "init", "-q")
    known = _run(folder, *GIT, "tag").split()
    for version in RELEASES[package]["versions"].split():
        if version not in known:
            _run(folder, *GIT, "rm", "-rfq", "--ignore-unmatch", ".")
            _unpack(package, version, folder)
            _run(folder, *GIT, "add", "-Af", "--", ".", ":!*PKG-INFO", ":!*.egg-info/*")
            _run(folder, *GIT, "commit", "-q", "--allow-empty", "-m", version)
            _run(folder, *GIT, "tag", version)
    return folder


def _unpack(package: str, version: str, folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        if RELEASES[package]["registry"] == "npm":
            _run(Path(scratch), "npm", "pack", "--silent", f"{package}@{version}")
        else:
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", f"--no-binary={package}"]
            _run(Path(scratch), *pip, f"{package}=={version}")
        (archive,) = Path(scratch).iterdir()
        _run(folder, "tar", "-xf", str(archive), "--strip-components=1", "--no-same-owner")


def _run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
