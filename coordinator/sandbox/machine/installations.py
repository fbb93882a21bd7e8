"""The folders that the programs on the user's PATH need, found without running any of them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from coordinator.sandbox.machine.checkout import Checkout
from coordinator.sandbox.machine.system import holds_any, mixed_folders, system_folders
from coordinator.sandbox.paths import is_within, is_within_any, named_by, real

PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin", "libexec")
LIBRARY_FOLDERS = ("lib", "lib64", "libexec", "include")
# The folder above a `bin` is shown only if it has one of these: ~/dotfiles/bin is no installation.
SIGNS = (
    *LIBRARY_FOLDERS,
    *("share", "pyvenv.cfg", "versions", "installs", "gems", "go.env", "autoload.php"),
)
MANAGERS = ("shims", "Cellar")  # these are installed with git, as no other installation is
TOOL_HOMES = """
    VIRTUAL_ENV CONDA_PREFIX CONDA_EXE MAMBA_ROOT_PREFIX PYENV_ROOT RBENV_ROOT NODENV_ROOT ASDF_DIR
    ASDF_DATA_DIR MISE_DATA_DIR RUSTUP_HOME NVM_DIR FNM_DIR VOLTA_HOME GOROOT GOMODCACHE JAVA_HOME
    MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME ANDROID_SDK_ROOT DOTNET_ROOT CUDA_HOME CUDA_PATH
    SDKROOT DEVELOPER_DIR UV_PYTHON_INSTALL_DIR PLAYWRIGHT_BROWSERS_PATH CYPRESS_CACHE_FOLDER
    CHROME_BIN CC CXX LOCALE_ARCHIVE TZDIR
""".split()  # noqa: SIM905
SEARCH_PATHS = """
    NODE_PATH CLASSPATH GEM_HOME GEM_PATH RUBYLIB PERL5LIB LD_LIBRARY_PATH DYLD_LIBRARY_PATH
    LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH
""".split()  # noqa: SIM905


class Installations:
    """`tools` are installed, and change when they are upgraded. People edit `libraries`."""

    def __init__(self, checkout: Checkout, path: Iterable[Path]) -> None:
        self._checkout, self._system = checkout, real(system_folders())
        self._mixed = [*mixed_folders(), checkout.root]
        self._searched: set[Path] = set()
        self.tools: list[Path] = []
        self.libraries: list[Path] = []
        for folder in path:
            self._add_programs(folder)
        self.tools += filter(self.may_show, [*named_by(TOOL_HOMES), *_linked_libraries()])
        versions = (each for home in self.tools for each in _links_in(home / "versions"))
        self.tools += list(filter(self.may_show, versions))
        searched = list(filter(self.may_show, named_by(SEARCH_PATHS)))
        own = [each for each in searched if not holds_any(each, self._system)]
        self.libraries += [*own, *self._npm_links(searched)]

    def may_show(self, path: Path) -> bool:
        return not holds_any(real([path])[0], self._mixed) and not self._checkout.brings(path)

    def linked_from(self, folders: Iterable[Path]) -> list[Path]:
        """The links in these folders of packages that lead to a library outside the checkout."""
        links = (link for folder in folders for link in _links_in(folder))
        outside = (link for link in links if not is_within(real([link])[0], self._checkout.root))
        return list(filter(self.may_show, outside))

    def _add_programs(self, folder: Path) -> None:
        if not self.may_show(folder) or not os.path.isdir(folder):  # noqa: PTH112
            return
        is_project = os.path.lexists(folder / ".git") and not _is_installation(folder)
        (self.libraries if is_project else self.tools).append(folder)
        if (folder := folder.resolve()) in self._searched:
            return
        self._searched.add(folder)
        is_own = not is_within_any(folder, self._system)
        if is_own:
            self.tools += filter(self.may_show, self._around(folder))
        for program in [*_links_in(folder), *(_interpreters(folder) if is_own else ())]:
            self._add_program(program)

    def _add_program(self, program: Path) -> None:
        """One that a link or a script's first line leads to."""
        target = Path(os.path.realpath(program))
        is_systems = all(is_within_any(each, self._system) for each in (program, target))
        if is_systems or not self.may_show(program):
            return
        self.tools.append(program)
        for folder in (program.parent, target.parent):
            is_packaged = "node_modules" in folder.parts or folder.is_relative_to("/opt")
            if is_packaged or folder.name in PROGRAM_FOLDERS or _is_installation(folder):
                self._add_programs(folder)

    def _around(self, folder: Path) -> list[Path]:
        """What the programs in this folder load."""
        if packages := [each for each in folder.parents if each.name == "node_modules"]:
            return packages[-1:]
        if folder.name not in PROGRAM_FOLDERS:
            return []
        if self.may_show(folder.parent) and _is_installation(folder.parent):
            return [folder.parent]
        if folder.parent == self._checkout.root:
            return []
        return [folder.parent / name for name in LIBRARY_FOLDERS]

    def _npm_links(self, searched: list[Path]) -> Iterator[Path]:
        """`npm link` and its like leave a link among the global packages, or the checkout's."""
        prefixes = {folder.parent for folder in self._searched}
        stores = [
            Path.home() / ".config/yarn/link",
            self._checkout.root / "node_modules",
            *searched,
        ]
        for store in [*(prefix / "lib/node_modules" for prefix in sorted(prefixes)), *stores]:
            links = self.linked_from([store, *store.glob("@*")])
            yield from (link for link in links if os.access(link / "package.json", os.F_OK))


def _is_installation(folder: Path) -> bool:
    def has(*names: str) -> bool:
        return any(os.path.lexists(folder / name) for name in names)

    return has(*MANAGERS) or (has(*SIGNS) and not has(".git"))


def _links_in(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(Path(entry) for entry in entries if entry.is_symlink())
    return []


def _interpreters(folder: Path) -> list[Path]:
    found = set()
    with suppress(OSError):
        for script in filter(os.path.isfile, folder.iterdir()):
            with suppress(OSError), script.open("rb", buffering=0) as file:
                if (start := file.read(256)).startswith(b"#!/"):
                    found.add(os.fsdecode(start[2:].split()[0].partition(b"\0")[0]))
    return sorted(map(Path, found))


def _linked_libraries() -> Iterator[Path]:
    """Where the dynamic linker looks, besides the system's own folders."""
    for file in Path("/etc/ld.so.conf.d").glob("*.conf"):
        with suppress(OSError, ValueError):
            yield from (Path(line) for line in file.read_text().splitlines() if line[:1] == "/")
