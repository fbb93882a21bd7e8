"""macOS: a Seatbelt profile for sandbox-exec. In a profile the last rule that matches wins."""

import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from coordinator.domain.command_policy import Confinement
from coordinator.sandbox.backends.base import Backend, Wrapped, supervised
from coordinator.sandbox.paths import View, access_to
from coordinator.sandbox.spec import SandboxSpec

BASE = """(version 1)
(allow default)
(deny file-read-data file-read-xattr)
(allow file-read-data (literal "/") (subpath "/dev"))
(deny file-write* network* signal appleevent-send lsopen job-creation)
(allow signal (target same-sandbox))
(deny process-info* (target others))
(allow process-info* (target same-sandbox))
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))"""
# `localhost:*` matches neither a wildcard bind nor the JVM's ::ffff:127.0.0.1. With `*:*` for
# outbound connections, the whole network would be open, so the JVM is told to use IPv4.
NETWORK = """(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))"""
SHUT_PORT = '(deny network-outbound (remote ip "localhost:{0}"))'
NO_CLIPBOARD = '(deny mach-lookup (global-name "com.apple.pasteboard.1"))'
# TLS needs these services too. So does a program that is shown the keychain's files.
NO_SECURITY = (
    '(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc"))'
)
LISTENING = re.compile(r"^tcp\S*(?:\s+\d+){2}\s+\S+\.(\d+)\s.*\bLISTEN\b", re.MULTILINE)
# Hidden paths keep their metadata: resolving a path looks at every folder above it.
RULES = {
    "link": "(allow file-read-metadata {0})",
    "hidden": "(deny file-read-data file-read-xattr file-write* network* {0})",
    "read": "(allow file-read-data file-read-xattr {0})\n(deny file-write* {0})",
    "write": "(allow file-read-data file-read-xattr file-write* network* {0})",
    # Other programs keep their sockets here, which stay shut.
    "shared": "(allow file-read-data file-read-xattr file-write* {0})",
}
# getcwd, Node and esbuild list each folder above their own.
LISTABLE = '(allow file-read-data (literal (param "ABOVE{0}")))'


class Seatbelt(Backend):
    name = "seatbelt"
    gaps = (
        "your temp folder, and ports of the machine that open after a command starts, are shared",
        "the names of hidden files are not guarded",
        "memory that macOS has compressed does not count toward `memory_mb`",
        "this back end is untried",
    )
    confinement = Confinement(files=True, network=True)

    def __init__(self, system_temp: Sequence[Path] = (), netstat: Callable[[], str] = str) -> None:
        self.system_temp, self._netstat = tuple(system_temp), netstat

    @classmethod
    def for_this_user(cls) -> "Seatbelt":
        """mktemp, clang and the xcrun behind git and python3 use these, whatever TMPDIR says."""
        names = ("DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR")
        folders = (subprocess.check_output(["/usr/bin/getconf", name], text=True) for name in names)
        netstat = partial(subprocess.check_output, ["/usr/sbin/netstat", "-anp", "tcp"], text=True)
        return cls([Path(folder.strip()).resolve() for folder in folders], netstat)

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        java = f"{env.get('JAVA_TOOL_OPTIONS', '')} -Djava.net.preferIPv4Stack=true"
        return {**env, "JAVA_TOOL_OPTIONS": java.strip()}

    @contextmanager
    def wrap(self, argv: Sequence[str], spec: SandboxSpec, view: View) -> Iterator[Wrapped]:
        # Paths go in as parameters, so that no name can be read as a rule.
        parameters, rules = [], []
        for n, (path, access) in enumerate(view.items()):
            is_shared = access == "write" and path in self.system_temp
            rule = RULES["shared"] if is_shared else RULES.get(str(access), RULES["hidden"])
            parameters += ["-D", f"PATH{n}={path}"]
            rules.append(rule.format(f'(subpath (param "PATH{n}"))'))
        for n, folder in enumerate(_hidden_parents(view)):
            parameters += ["-D", f"ABOVE{n}={folder}"]
            rules.append(LISTABLE.format(n))
        shut = set(map(int, LISTENING.findall(self._netstat()))) - set(spec.ports)
        rules += [NETWORK, *map(SHUT_PORT.format, sorted(shut)), NO_CLIPBOARD]
        if not (spec.network or spec.hosts):
            rules.append(NO_SECURITY)
        profile = "\n".join([BASE, *rules])
        command = ["/usr/bin/sandbox-exec", "-p", profile, *parameters, "--", *argv]
        yield supervised(command, spec), ()


def _hidden_parents(view: View) -> list[Path]:
    parents = {parent for path in view if view[path] != "hidden" for parent in path.parents}
    return sorted(parent for parent in parents if access_to(parent, view) == "hidden")
