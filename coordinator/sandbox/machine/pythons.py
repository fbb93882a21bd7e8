"""Where the user's Pythons import from. It is read from their files, since none may be run."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from coordinator.sandbox.paths import real

SITES = ("lib*/py*/site-packages", "lib/python3*/dist-packages", "local/lib/python3*/dist-packages")
USER_SITES = (".local/lib/python3*/site-packages", "Library/Python/*/lib/python/site-packages")
VERSION_FILES = (".python-version", ".tool-versions", "mise.toml", ".mise.toml")
# Editable installs either extend the path, or add a finder: setuptools', or that of `editables`.
ADDED_SITE = re.compile(r"""addsitedir\(r?["']([^"']+)""")
MAPPING = re.compile(r"^MAPPING\b[^=\n]*= *(\{.*\})$", re.MULTILINE)
REDIRECTION = re.compile(r"map_module(\(.*\))")


@dataclass
class Imports:
    sites: list[Path] = field(default_factory=list)  # where packages are installed
    path: list[Path] = field(default_factory=list)  # what editable installs add to the path
    modules: dict[str, Path] = field(default_factory=dict)  # and what they find by name

    def add_site(self, site: Path) -> None:
        if site in self.sites:
            return
        self.sites.append(site)
        for line in _text(*sorted(site.glob("*.pth"))).splitlines():
            if line.startswith(("import ", "import\t")):
                for added in ADDED_SITE.findall(line):
                    self.add_site(Path(added))
            elif line.strip() and not line.startswith("#") and "\0" not in line:
                self.path.append(site / line.rstrip())
        finders = _text(*site.glob("_*.py"))
        with suppress(ValueError, SyntaxError, TypeError):
            tables = [ast.literal_eval(table) for table in MAPPING.findall(finders)]
            for table in (*tables, dict(map(ast.literal_eval, REDIRECTION.findall(finders)))):
                self.modules |= {name: _module_at(place) for name, place in table.items()}


def imports_of(programs: Iterable[Path], checkout: Path, env: Mapping[str, str]) -> Imports:
    imports = Imports()
    for program in programs:
        for site in _sites(program, checkout, env):
            imports.add_site(site)
    return imports


def _sites(program: Path, checkout: Path, env: Mapping[str, str]) -> Iterator[Path]:
    prefix = program.parent.parent
    venv = _text(prefix / "pyvenv.cfg")
    is_closed = venv and not re.search(r"system-site-packages *= *true", venv, re.IGNORECASE)
    if program.parent.name == "shims":
        prefixes = _managed(prefix, checkout, env)
    else:
        prefixes = [prefix] if is_closed else [prefix, program.resolve().parent.parent]
    for each in dict.fromkeys(real(prefixes)):
        yield from real(site for pattern in SITES for site in sorted(each.glob(pattern)))
    if not is_closed:
        yield from (site for pattern in USER_SITES for site in sorted(Path.home().glob(pattern)))


def _managed(manager: Path, checkout: Path, env: Mapping[str, str]) -> list[Path]:
    """The versions that pyenv, asdf or mise may choose. A version file only picks among them."""
    installed = sorted([*manager.glob("versions/*"), *manager.glob("installs/python/*")])
    files = [folder / name for folder in (checkout, *checkout.parents) for name in VERSION_FILES]
    texts = [_text(file) for file in (*files, manager / "version") if not file.is_symlink()]
    for text in (env.get("PYENV_VERSION", ""), *texts):
        words = tuple(f"{word}." for word in re.findall(r"[\w.-]+", text))
        if chosen := [each for each in installed if f"{each.name}.".startswith(words)]:
            return chosen
    return installed


def _module_at(place: str) -> Path:
    """Finders name a package by its folder or its __init__.py, and a module without its suffix."""
    path = Path(place)
    if path.name == "__init__.py":
        return path.parent
    return path if path.exists() else path.with_suffix(".py")


def _text(*files: Path) -> str:
    texts = []
    for path in filter(os.path.isfile, files):
        with suppress(OSError), path.open(errors="surrogateescape") as file:
            texts.append(file.read(1_000_000))
    return "\n".join(texts)
