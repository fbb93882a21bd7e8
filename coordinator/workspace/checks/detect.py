"""Guessing a project's check and setup commands from the files at its root."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from coordinator.domain.patches.file_kinds import is_test_path
from coordinator.domain.settings import FrozenSettings, Settings

_PYTEST_SECTION = re.compile(r"^\[(?:tool[.:])?pytest", re.MULTILINE)
_NPM_TEST = re.compile(r'"test"\s*:\s*"(?!echo \\"Error: no test specified)')
_NPM_DEPENDENCIES = re.compile(r'"(?:\w*[dD]ependencies|workspaces)"\s*:\s*[{\[]\s*"')
_FROM_THE_CACHE = "--prefer-offline"  # or npm may ask the registry again in every worktree
_NODE_LOCKS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "package-lock.json": ("npm", f"npm ci {_FROM_THE_CACHE}"),
}


@dataclass(frozen=True)
class Detected:
    check: list[str] = field(default_factory=list)
    setup: str | None = None


def detect(root: Path) -> Detected:
    """One check for each toolchain at the root. `make` is the last resort: it can do anything."""
    found = [each for probe in (_python, _node, _cargo, _go) if (each := probe(root))]
    if not found:
        return _make(root) or _untested_python(root) or Detected()
    setup = " && ".join(each.setup for each in found if each.setup)
    return Detected([check for each in found for check in each.check], setup or None)


def rules_for(root: Path, settings: Settings) -> FrozenSettings:
    """The settings' rules, with `check` and `setup` detected where they are not given."""
    detected = {k: v for k, v in vars(detect(root)).items() if k not in settings.model_fields_set}
    return settings.rules.model_copy(update=detected)


def _python(root: Path) -> Detected | None:
    return _pytest(root) if _has_pytest_tests(root) else None


def _untested_python(root: Path) -> Detected | None:
    """Checks are frozen when a session starts, and its first tests may be yet to come."""
    return _pytest(root) if (root / "pyproject.toml").exists() else None


def _pytest(root: Path) -> Detected:
    # `-m` puts the worktree on the import path, which a bare `pytest` does not.
    return Detected(["python3 -m pytest"], _python_setup(root))


def _has_pytest_tests(root: Path) -> bool:
    configs = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml")
    if any(_PYTEST_SECTION.search(_read(root / name)) for name in configs):
        return True
    nearby = ("*.py", "*/test_*.py", "*/*_test.py", "test*/**/test_*.py", "*/tests/test_*.py")
    return any(
        is_test_path(path.name)
        for pattern in (*nearby, "src/*/tests/test_*.py")
        for path in root.glob(pattern)
    )


def _python_setup(root: Path) -> str | None:
    if (root / "uv.lock").exists() and shutil.which("uv"):
        return "uv sync --frozen --all-extras"
    if (root / "poetry.lock").exists() and shutil.which("poetry"):
        return "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
    return None


def _node(root: Path) -> Detected | None:
    manifest = _read(root / "package.json")
    if not _NPM_TEST.search(manifest):
        return None
    for lock, (tool, setup) in _NODE_LOCKS.items():
        if (root / lock).exists():
            return Detected([f"{tool} test"], setup)
    install = f"npm install --no-package-lock {_FROM_THE_CACHE}"
    return Detected(["npm test"], install if _NPM_DEPENDENCIES.search(manifest) else None)


def _cargo(root: Path) -> Detected | None:
    if not (root / "Cargo.toml").exists():
        return None
    return Detected(["cargo test --workspace --offline --no-fail-fast"], "cargo fetch")


def _go(root: Path) -> Detected | None:
    return Detected(["go test ./..."], "go mod download") if (root / "go.mod").exists() else None


def _make(root: Path) -> Detected | None:
    rules = "\n".join(_read(root / name) for name in ("GNUmakefile", "makefile", "Makefile"))
    targets = [name for name in ("test", "check") if re.search(rf"(?m)^{name}\s*:(?!=)", rules)]
    return Detected([f"make {targets[0]}"]) if targets else None


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
