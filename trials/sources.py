"""A project's published source, from the registries that this machine's own clients use."""

import shutil
import sys
from pathlib import Path
from shlex import join
from tempfile import TemporaryDirectory

from trials.projects import Source, TrialError
from trials.shell import Shell

CLIENTS = {"pypi": [], "npm": ["npm"], "debian": ["apt-get"]}
DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"


def unpack(source: Source, cache: Path, folder: Path) -> None:
    archive = _archive(source, cache)
    folder.mkdir(parents=True)
    Shell(folder).run(join(["tar", "-xf", str(archive), "--strip-components=1", "--no-same-owner"]))
    if source.registry == "pypi":  # building the sdist added these, and no clone has them
        Shell(folder).run("rm -rf PKG-INFO *.egg-info src/*.egg-info")


def _archive(source: Source, cache: Path) -> Path:
    name = f"{source.registry}-{source.package}-{source.version}".replace("/", "-")
    archive = cache / "downloads" / name
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=archive.parent) as scratch:
            shutil.move(_download(source, cache, Path(scratch)), archive)
    return archive


def _download(source: Source, cache: Path, folder: Path) -> Path:
    package, version = source.package, source.version
    match source.registry:
        case "pypi":
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", f"--no-binary={package}"]
            command, pattern = [*pip, f"{package}=={version}"], "*.tar.gz"
        case "npm":
            command, pattern = ["npm", "pack", f"{package}@{version}"], "*.tgz"
        case "debian":  # the authors' own archive, without Debian's patches
            apt = _apt(cache / "apt" / source.suite, source.suite)
            command = [*apt, "source", "--download-only", "--only-source", f"{package}={version}"]
            pattern = "*.orig.tar.*z*"
    Shell(folder).run(join(command))
    return min(folder.glob(pattern))  # a signature's name is the archive's and more


def _apt(state: Path, suite: str) -> list[str]:
    """An apt-get that knows a suite's sources. It needs no root and leaves the system's alone."""
    options = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": state / "lists",
        "Dir::Cache": state,
    }
    apt = ["apt-get", *(f"-o{name}={value}" for name, value in options.items())]
    if not any(state.glob("lists/*_Sources*")):
        (state / "lists/partial").mkdir(parents=True, exist_ok=True)
        shell = Shell(state)
        mirrors = shell.run("apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'").split()
        if not mirrors:
            raise TrialError("apt knows no Debian mirror. On Debian, run `apt-get update` first.")
        line = f"deb-src [signed-by={DEBIAN_KEYS}] {mirrors[0]} {suite} main\n"
        (state / "sources.list").write_text(line)
        shell.run(join([*apt, "update"]))
    return apt
