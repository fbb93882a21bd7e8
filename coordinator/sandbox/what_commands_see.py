"""What this machine shows to a command: worked out once, then fitted to each sandbox."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, suppress
from functools import cache, partial
from pathlib import Path, PurePath

from coordinator.domain.network import Allowlist
from coordinator.domain.patches.file_kinds import is_env_file
from coordinator.sandbox.machine import browser, home, indexes, private, system
from coordinator.sandbox.machine.checkout import Checkout
from coordinator.sandbox.machine.environment import inherited
from coordinator.sandbox.machine.fingerprint import fingerprint
from coordinator.sandbox.machine.history import History, is_git_dir
from coordinator.sandbox.machine.packages import PackageCache
from coordinator.sandbox.machine.stand_ins import StandIns
from coordinator.sandbox.machine.toolchain import Toolchain
from coordinator.sandbox.paths import Layer, View, access_to, is_within_any, reached, real, view_of
from coordinator.sandbox.processes.channel import NEEDED
from coordinator.sandbox.processes.process_tree import SESSION_MARK
from coordinator.sandbox.spec import SandboxSpec

KERNELS = (Path("/dev"), Path("/proc"))


class Host:
    def __init__(
        self,
        checkout: Path,
        hidden: Sequence[Path],
        packages: Path,
        marker: str,
        pass_env: Sequence[str],
        commands: str,
        mounts: bool,
    ) -> None:
        """`mounts`: the back end can show one file in another's place."""
        own, packages = Checkout(checkout), packages.resolve()
        self._checkout, self._redirects = own.root, own.redirects
        self._marker = marker
        self._env = inherited(own, commands, pass_env)
        self._packages, self._stand_ins = PackageCache(packages), StandIns(packages / "stand-ins")
        self._toolchain = tools = Toolchain(own, self._env, links=packages / "imports")
        self._history = cache(partial(History, copies=packages.with_name("history"), mounts=mounts))
        self._private = real(hidden)
        self._secret = [*system.credentials(), *system.system_secrets(), *self._private]
        mixed = [*system.mixed_folders(), own.root]
        sources = [
            p for p in (*indexes.on_disk(), *self._packages.settings) if not own.redirects(p)
        ]
        sources = [path for path in sources if not system.holds_any(path.resolve(), mixed)]
        self._tools = [*tools.tools, *home.users_tools(), *sources]
        self._libraries = [*tools.libraries, *tools.sites]
        self._beside = _found(private.in_tool, self._tools)
        self._beside += _found(private.in_library, tools.libraries)
        self._env_files = cache(partial(private.env_files, left_out=self._private))
        cleaned = [each for root in _outermost(self._tools) for each in private.cleaned_in(root)]
        cleaned = [(path, text) for path, text in cleaned if real([path])[0] not in self._beside]
        git_settings = real(map(Path, system.GIT_SETTINGS))
        self._layers: list[Layer] = [
            ("hidden", [*real([Path.home(), own.root]), *self._beside]),
            *reached("read", [*system.system_folders(), *self._tools, *self._libraries]),
            *((self._stand_ins.holding(text), real([path])) for path, text in cleaned),
            ("hidden", self._secret),
            # Git stops at one that it cannot read, once a tool has dropped GIT_CONFIG_NOSYSTEM.
            (self._stand_ins.holding(b""), git_settings),
            ("read", list(filter(system.is_plain_for_git, git_settings))),
            *reached("read", [*NEEDED, *browser.files(), packages]),
        ]

    async def lend_history(self, spec: SandboxSpec, stack: AsyncExitStack) -> None:
        """Comes before `view`."""
        for history in self._histories(spec):
            await stack.enter_async_context(history.lent(spec.worktree.resolve()))

    def view(self, spec: SandboxSpec, temps: Sequence[Path], allowlist: Allowlist) -> View:
        worktree, shown = spec.worktree.resolve(), self._shown(allowlist)
        return view_of(
            *self._layers,
            ("hidden", _found(self._env_files, shown)),
            *reached("read", shown),
            *self._index_layers(spec.gets_index_passwords(allowlist)),
            *reached("read", [path for path in spec.readable if not is_git_dir(path)]),
            *(layer for history in self._histories(spec) for layer in history.layers(worktree)),
            *reached("write" if spec.writable else "read", [spec.worktree]),
            ("write" if spec.network else "read", [self._packages.downloads]),
            *reached("write", [spec.scratch, *temps, *spec.opened]),
        )

    def installed(self, allowlist: Allowlist) -> list[Path]:
        """Where there is others' code to read. A view says what is hidden in it."""
        places = [*self._libraries, *self._toolchain.tools, *self._shown(allowlist)]
        return real([*places, self._packages.downloads, Path("/usr")])

    @property
    def sites(self) -> Sequence[Path]:
        """Where Python's packages are, which no worktree holds."""
        return self._toolchain.sites

    def may_offer(self, path: Path) -> bool:
        """Whether the user may be asked to show this path. Secrets are theirs alone to name."""
        if not (path.is_absolute() and (os.path.isfile(path) or os.path.isdir(path))):  # noqa: PTH112, PTH113
            return False
        mixed = [*system.mixed_folders(), self._checkout, *self._private]
        closed = [*self._secret, *self._beside, *real(file.path for file in indexes.files())]
        if self._redirects(path):
            return False
        path = path.resolve()
        is_secret = is_within_any(path, [*closed, *KERNELS]) or is_env_file(path.name)
        return not (is_secret or ".git" in path.parts or system.holds_any(path, mixed))

    def hidden_among(self, missed: Iterable[str], spec: SandboxSpec, view: View) -> list[Path]:
        """Those that this machine has. What is missed in a sandbox's home may be in the user's."""
        named = (Path(path.replace(f"{spec.home}/", "~/", 1)).expanduser() for path in missed)
        hidden = (path for path in named if access_to(real([path])[0], view) == "hidden")
        return list(dict.fromkeys(filter(self.may_offer, hidden)))

    def fingerprint(self, allowlist: Allowlist) -> object:
        """Blocks. The variables that commands inherit, and the files that they are shown."""
        settings = [file.path for file in indexes.files()]
        settings += (path for name in home.COPIED for _, path in home.in_users_home(name))
        if any(self._checkout.glob("pom.xml")) or any(self._checkout.glob("*.gradle*")):
            settings += (path for _, path in home.in_users_home(".m2/repository"))  # `mvn install`
        hidden = {*self._secret, *self._beside, self._checkout}
        libraries = _outermost([*self._libraries, *self._shown(allowlist), *settings], hidden)
        programs = [Path(folder) for folder in os.get_exec_path(self._env) if folder[:1] == "/"]
        programs = [path for path in programs if not system.holds_any(path, [self._checkout])]
        files = fingerprint(libraries, programs, _outermost(self._tools, hidden), hidden)
        return [ascii(sorted(self._env.items())), files]

    def fill_home(self, spec: SandboxSpec, allowlist: Allowlist) -> None:
        home.fill(spec.home, lambda path: not is_within_any(path.resolve(), self._secret))
        for place, folder in self._packages.in_home(spec).items():
            home.link(spec.home, place, folder)
        for file in self._index_files():
            if file.place and spec.gets_index_passwords(allowlist):  # linked to, and never copied
                home.link(spec.home, file.place, file.path)
            elif file.place:
                home.write(spec.home, file.place, file.cleaned.encode())
            if file.place and file.place.parts[0] == ".cargo":
                place = PurePath("cargo", file.place.name)
                home.write(self._packages.downloads, place, file.cleaned.encode())
        for path in self._shown(allowlist):
            with suppress(ValueError):  # so that ~/data is found as well as /home/me/data
                if not os.path.lexists(spec.home / (place := path.relative_to(Path.home()))):
                    home.link(spec.home, place, path)
        for history in self._histories(spec):
            history.add_to(spec.home)

    def environment(self, spec: SandboxSpec, temp: Path, allowlist: Allowlist) -> dict[str, str]:
        worktree = spec.worktree.resolve()
        return {
            **self._env,
            **(indexes.variables(passwords=True) if spec.gets_index_passwords(allowlist) else {}),
            **self._folders(spec, temp),
            **self._packages.variables(spec),
            **self._toolchain.variables(worktree),
            "PWD": str(worktree),
            "GIT_CONFIG_NOSYSTEM": "1",  # what may be shown of it is in ~/.gitconfig
            **spec.env,
            SESSION_MARK: self._marker,
        }

    def _folders(self, spec: SandboxSpec, temp: Path) -> dict[str, str]:
        folders = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temp))
        # The JVM reads neither TMPDIR nor HOME.
        java = f'{self._env.get("JAVA_TOOL_OPTIONS", "")} -Djava.io.tmpdir="{temp}"'
        if spec.own_home:
            folders |= home.variables(spec.home, self._env)
            java += f' -Duser.home="{spec.home}"'
        else:
            folders["XDG_CACHE_HOME"] = str(spec.home / ".cache")
            folders["GIT_CONFIG_GLOBAL"] = str(spec.home / ".gitconfig")
        return folders | {"JAVA_TOOL_OPTIONS": java.strip()}

    def _shown(self, allowlist: Allowlist) -> list[Path]:
        paths = (self._checkout / Path(path).expanduser() for path in allowlist.paths)
        direct = (path for path in paths if not self._redirects(path))
        return [path for path in direct if not is_within_any(real([path])[0], self._private)]

    def _index_files(self) -> list[indexes.SettingsFile]:
        direct = (file for file in indexes.files() if not self._redirects(file.path))
        return [file for file in direct if not is_within_any(file.path.resolve(), self._private)]

    def _index_layers(self, passwords: bool) -> Iterator[Layer]:
        for file in self._index_files():
            whole = passwords or file.cleaned == file.text
            yield from reached(
                "read" if whole else self._stand_ins.holding(file.cleaned.encode()), [file.path]
            )

    def _histories(self, spec: SandboxSpec) -> list[History]:
        return [self._history(path.resolve()) for path in spec.readable if is_git_dir(path)]


def _outermost(paths: Sequence[Path], hidden: Iterable[Path] = ()) -> list[Path]:
    """Those that a walk from another would not come to."""
    view = view_of(("hidden", hidden), ("read", real(paths)))
    return sorted(path for path, access in view.items() if access == "read")


def _found(search: Callable[[Path], Iterable[Path]], roots: Sequence[Path]) -> list[Path]:
    return real(path for root in _outermost(roots) for path in search(root))
