"""What the file tools may read outside a worktree: a part of what its commands can."""

from dataclasses import dataclass

from coordinator.sandbox.kept import Shared
from coordinator.sandbox.paths import access_to, is_within, is_within_any, real
from coordinator.sandbox.spec import SandboxSpec
from coordinator.workspace.files import Library

_SHOWN = ("read", "write")  # a stand-in takes the place of a file with a secret


@dataclass(frozen=True)
class ShownLibraries:
    """Installed code, what the person has shown, and the temp folder."""

    shared: Shared
    spec: SandboxSpec

    @property
    def sites(self) -> list[str]:
        return [str(site) for site in self.shared.host.sites]

    def holding(self, path: str) -> Library | None:
        backend, host, allowlist = self.shared.backend, self.shared.host, self.shared.allowlist()
        self.spec.prepare()
        temp = backend.temp(self.spec)
        seen, is_apart = backend.seen_as(temp), temp != self.spec.temp
        # A command can put a link in the place of any folder but one of the view's own.
        view = host.view(self.spec, [temp] if is_apart else [], allowlist)
        named = self.spec.worktree / path.replace("$TMPDIR", str(seen))
        places = [named, temp / named.relative_to(seen)] if is_within(named, seen) else [named]
        readable = [*host.installed(allowlist), temp]
        for place in real(places):
            if is_within_any(place, readable) and access_to(place, view) in _SHOWN:
                root = next(at for at in reversed(view) if is_within(place, at))
                hidden = [at for at in view if is_within(at, place) and view[at] not in _SHOWN]
                return Library(root if root.is_dir() else root.parent, place, hidden)
        return None
