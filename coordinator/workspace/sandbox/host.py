"""What this machine shows to a command: worked out once, then fitted to each sandbox."""

from collections.abc import Sequence
from pathlib import Path

from coordinator.workspace.sandbox.environment import inherited
from coordinator.workspace.sandbox.packages import PackageCache
from coordinator.workspace.sandbox.process_tree import SESSION_MARK
from coordinator.workspace.sandbox.spec import SandboxSpec
from coordinator.workspace.sandbox.toolchain import Toolchain
from coordinator.workspace.sandbox.view import (
    View,
    credentials,
    real,
    resolver_files,
    shared_folders,
    view_of,
)


class Host:
    def __init__(
        self,
        checkout: Path,
        hidden: Sequence[Path],
        packages: Path,
        marker: str,
        pass_env: Sequence[str],
    ) -> None:
        self._checkout, packages = real([checkout, packages])
        self._marker = marker
        self._env = inherited(pass_env)
        self._packages = PackageCache(packages)
        self._tools = Toolchain(self._checkout, self._env, links=packages / "imports")
        self._hidden = real([*shared_folders(), *credentials(checkout), *hidden])
        needed = [checkout, Path.home(), *resolver_files(), *self._packages.readable]
        self._readable = real([*needed, *self._tools.readable])

    def view(self, spec: SandboxSpec) -> View:
        worktree = spec.worktree.resolve()
        return view_of(
            ("read", self._readable),
            ("hidden", self._hidden),
            ("hidden", self._tools.shadowed if worktree != self._checkout else []),
            ("read", real(spec.readable)),
            ("write" if spec.writable else "read", [worktree]),
            ("write" if spec.network else "read", [self._packages.downloads]),
            ("write", real([spec.scratch, *spec.opened])),
        )

    def environment(self, spec: SandboxSpec, temp: Path) -> dict[str, str]:
        worktree = spec.worktree.resolve()
        return {
            **self._env,
            **self._packages.variables(spec),
            **self._tools.variables(worktree),
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temp)),
            **self._java_temp(temp),
            "PWD": str(worktree),
            **spec.env,
            SESSION_MARK: self._marker,
        }

    def _java_temp(self, temp: Path) -> dict[str, str]:
        """The JVM ignores TMPDIR."""
        options = f'{self._env.get("JAVA_TOOL_OPTIONS", "")} -Djava.io.tmpdir="{temp}"'
        return {} if temp == Path("/tmp") else {"JAVA_TOOL_OPTIONS": options.strip()}
